find_package(PkgConfig REQUIRED)
pkg_check_modules(SKILLS_MYSQL QUIET IMPORTED_TARGET libmariadb>=3.1 libcjson libcrypto)
if(NOT SKILLS_MYSQL_FOUND)
  message(STATUS "skills-mysql is left out: it needs libmariadb, libcjson and libcrypto")
  return()
endif()

toolhost_add_plugin(skills-mysql plugin.c settings.c database.c tables.c fetch.c write.c audit.c
                    front_matter.c content.c)
target_link_libraries(skills-mysql PRIVATE PkgConfig::SKILLS_MYSQL)
