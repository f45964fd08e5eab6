# The bundled plugins. They are built outside this folder, and load only when a config names them.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bundled)
add_compile_options($<$<BOOL:${TOOLHOST_WERROR}>:-Werror>)

toolhost_add_plugin(audit audit/audit.c)
toolhost_add_plugin(files files/files.c files/roots.c)
toolhost_add_plugin(shell shell/shell.c shell/allow.c shell/sandbox.c shell/run.c)
toolhost_add_plugin(clock clock/clock.c)
toolhost_add_plugin(calculator calculator/calculator.c)
target_link_libraries(calculator PRIVATE m)
