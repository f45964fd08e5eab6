cmake_minimum_required(VERSION 3.20)
project(toolhost VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Plugin host for AI agents' tools")

option(TOOLHOST_TESTS "Build the tests and benchmarks, which need cmocka" OFF)
option(TOOLHOST_WERROR "Make the product's warnings errors" OFF)
set(TOOLHOST_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set_property(GLOBAL PROPERTY RULE_MESSAGES OFF)
set_property(GLOBAL PROPERTY TARGET_MESSAGES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow)
add_link_options(LINKER:--as-needed)
if(TOOLHOST_SANITIZE)
  add_compile_options(-g -fsanitize=${TOOLHOST_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TOOLHOST_SANITIZE})
endif()



add_subdirectory(sdk)
add_subdirectory(host)
add_subdirectory(plugins)
add_subdirectory(host/package)
if(TOOLHOST_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
