# For find_package(toolhost): toolhost_add_plugin(), and toolhost::toolhost for embedding.
get_filename_component(_toolhost_prefix "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
get_filename_component(_toolhost_prefix "${_toolhost_prefix}/../../../.." ABSOLUTE)
if(NOT TARGET toolhost::sdk)
  add_library(toolhost::sdk INTERFACE IMPORTED)
  target_include_directories(toolhost::sdk INTERFACE "${_toolhost_prefix}/include")
  add_library(toolhost::toolhost SHARED IMPORTED)
  set_target_properties(toolhost::toolhost PROPERTIES
                        IMPORTED_LOCATION "${_toolhost_prefix}/lib/libtoolhost.so.0")
  target_link_libraries(toolhost::toolhost INTERFACE toolhost::sdk)
endif()
unset(_toolhost_prefix)
include("${CMAKE_CURRENT_LIST_DIR}/toolhost-plugin.cmake")
