find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
# Earlier releases accept any SSH host key.
pkg_check_modules(GIT2 QUIET IMPORTED_TARGET libgit2>=1.5.1)
if(NOT GIT2_FOUND)
  message(STATUS "Leaving out the skills-git plugin, which needs libgit2 1.5.1 or later")
  return()
endif()

add_executable(toolhost-git-fetch fetch/main.c fetch/access.c fetch/clone.c fetch/report.c)
target_link_libraries(toolhost-git-fetch PRIVATE PkgConfig::GIT2 Threads::Threads)

toolhost_add_plugin(skills-git git.c update.c tree.c history.c)
target_link_libraries(skills-git PRIVATE PkgConfig::GIT2 Threads::Threads)
add_dependencies(skills-git toolhost-git-fetch)
