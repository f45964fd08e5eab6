need_libraries(NACOS libcurl>=7.87 libzip libcjson)

toolhost_add_plugin(skills-nacos nacos.c http.c login.c archive.c)
target_link_libraries(skills-nacos PRIVATE PkgConfig::NACOS Threads::Threads)
