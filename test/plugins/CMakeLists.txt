# Plugins for the tests to load, as NAME.so in this folder of the build, and the examples.
function(spvshrink_test_plugin name source)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE spirv-shrink::plugin)
  target_compile_definitions(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "")
  add_dependencies(api_tests ${name})
endfunction()

spvshrink_test_plugin(probe probe.cpp)
spvshrink_test_plugin(unruly unruly.c)
spvshrink_test_plugin(unruly_twin unruly.c)
spvshrink_test_plugin(no_version unruly.c spvshrink_plugin_abi_version=misspelled)
spvshrink_test_plugin(no_register unruly.c spvshrink_plugin_register=misspelled)

target_compile_definitions(api_tests PRIVATE SPVSHRINK_TEST_PLUGINS="${CMAKE_CURRENT_BINARY_DIR}")

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/examples)
