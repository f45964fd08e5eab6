need_libraries(SKILLS_MYSQL libmariadb>=3.1 libcjson libcrypto)

toolhost_add_plugin(skills-mysql plugin.c settings.c database.c tables.c fetch.c write.c audit.c
                    front_matter.c content.c)
target_link_libraries(skills-mysql PRIVATE PkgConfig::SKILLS_MYSQL)
