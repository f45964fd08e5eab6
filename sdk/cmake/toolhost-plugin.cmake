# toolhost_add_plugin(TARGET SOURCE...) builds TARGET.so with the flags that a plugin needs.
function(toolhost_add_plugin target)
  add_library(${target} MODULE ${ARGN})
  set_target_properties(${target} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
  target_link_libraries(${target} PRIVATE toolhost::sdk)
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic)
  set_target_properties(${target} PROPERTIES CXX_STANDARD 20 CXX_VISIBILITY_PRESET hidden)
  # Otherwise a reloaded plugin would share its inline functions' statics with the old one.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
endfunction()
