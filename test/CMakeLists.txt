# Test code is cheap to run and slow to compile, so it is never optimized.
add_compile_options(-O0)

file(GLOB sources CONFIGURE_DEPENDS testing/*.cpp)
add_library(spvshrink_testing STATIC ${sources})
target_include_directories(spvshrink_testing PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(spvshrink_testing PRIVATE SPVSHRINK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(spvshrink_testing PUBLIC spvshrink_ir spvshrink_dep_gtest
                      PRIVATE spvshrink_generate spvshrink_dep_glslang)

# One test program per folder.
function(spvshrink_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${name}_tests ${sources})
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
  list(TRANSFORM ARGN PREPEND spvshrink_)
  target_link_libraries(${name}_tests PRIVATE spvshrink_testing ${ARGN})
  add_test(NAME ${name} COMMAND ${name}_tests)
endfunction()

spvshrink_tests(support support)
spvshrink_tests(spirv analysis dep_json)
target_compile_definitions(spirv_tests PRIVATE SPVSHRINK_GRAMMAR_DIR="${SPVSHRINK_GRAMMAR_DIR}")
spvshrink_tests(ir ir)
spvshrink_tests(reflect reflect)
spvshrink_tests(analysis analysis)
spvshrink_tests(transform transform)
spvshrink_tests(generate generate exec)
spvshrink_tests(opt opt exec generate)
spvshrink_tests(reduce reduce opt exec)
spvshrink_tests(io io)
spvshrink_tests(exec exec)
foreach(driver new-lavapipe swiftshader)
  add_test(NAME exec/${driver} COMMAND exec_tests --gtest_filter=ReferenceOnDrivers.*)
  set_tests_properties(exec/${driver} PROPERTIES ENVIRONMENT SPVSHRINK_TEST_DRIVER=${driver} SKIP_REGULAR_EXPRESSION "is not installed")
endforeach()
spvshrink_tests(amber amber)
spvshrink_tests(oracle oracle)
spvshrink_tests(workflow workflow)
spvshrink_tests(report report)
spvshrink_tests(triage triage)
spvshrink_tests(api api)
add_subdirectory(plugins)
add_subdirectory(compat)
add_subdirectory(fuzz)
add_subdirectory(stand_in)

# One test for each Python file: the layering, and the program from end to end.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.py cli/*_test.py pipelines/*_test.py
     fuzzing/*_test.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM module)
  cmake_path(GET script PARENT_PATH folder)
  string(REPLACE "_test.py" "" name ${script})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest --verbose ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/cli;SPVSHRINK_PROGRAM=$<TARGET_FILE:spirv-shrink>;SPVSHRINK_STAND_IN=$<TARGET_FILE:stand-in-compiler>;SPVSHRINK_SANITIZED=${SPVSHRINK_SANITIZE}")
endforeach()
# The longest start first, so that none runs alone at the end.
set_tests_properties(cli/wrong_results cli/mismatch cli/bad_output PROPERTIES COST 1000)
