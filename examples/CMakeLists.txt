# Builds against an installed spirv-shrink: cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(spirv-shrink-examples LANGUAGES CXX)

if(NOT TARGET spirv-shrink::library)
  find_package(spirv-shrink 0.1 REQUIRED)
endif()

add_library(plain_atomics MODULE finder/plain_atomics.cpp)
target_link_libraries(plain_atomics PRIVATE spirv-shrink::plugin)

add_library(divide_by_shift MODULE pass/divide_by_shift.cpp)
target_link_libraries(divide_by_shift PRIVATE spirv-shrink::plugin)

set_target_properties(plain_atomics divide_by_shift PROPERTIES PREFIX "")

add_executable(pass_fuzzer fuzzer/pass_fuzzer.cpp)
target_link_libraries(pass_fuzzer PRIVATE spirv-shrink::library)
