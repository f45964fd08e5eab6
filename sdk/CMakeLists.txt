add_library(toolhost_sdk INTERFACE)
target_include_directories(toolhost_sdk INTERFACE include)
add_library(toolhost::sdk ALIAS toolhost_sdk)
include(cmake/toolhost-plugin.cmake)
