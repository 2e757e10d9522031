# SPDX-License-Identifier: MIT
# The headers alone, for FetchContent and add_subdirectory(). make builds the rest.
cmake_minimum_required(VERSION 3.11...3.31)
project(pmcyc LANGUAGES NONE)

add_library(pmcyc INTERFACE)
add_library(pmcyc::pmcyc ALIAS pmcyc)
target_include_directories(pmcyc INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
