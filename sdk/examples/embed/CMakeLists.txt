cmake_minimum_required(VERSION 3.20)
project(embed C)

find_package(toolhost REQUIRED)

add_executable(embed main.c)
target_link_libraries(embed PRIVATE toolhost::toolhost)
