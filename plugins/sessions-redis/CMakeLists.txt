find_package(PkgConfig REQUIRED)
pkg_check_modules(SESSIONS_REDIS QUIET IMPORTED_TARGET hiredis>=0.14)
if(NOT SESSIONS_REDIS_FOUND)
  message(STATUS "sessions-redis is left out: it needs hiredis")
  return()
endif()

toolhost_add_plugin(sessions-redis plugin.c settings.c connection.c)
target_link_libraries(sessions-redis PRIVATE PkgConfig::SESSIONS_REDIS)
