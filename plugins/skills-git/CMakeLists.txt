# Earlier releases accept any SSH host key.
need_libraries(GIT2 libgit2>=1.5.1)

add_executable(toolhost-git-fetch fetch/main.c fetch/access.c fetch/clone.c fetch/report.c)
target_link_libraries(toolhost-git-fetch PRIVATE PkgConfig::GIT2 Threads::Threads)

toolhost_add_plugin(skills-git git.c update.c tree.c history.c)
target_link_libraries(skills-git PRIVATE PkgConfig::GIT2 Threads::Threads)
add_dependencies(skills-git toolhost-git-fetch)
