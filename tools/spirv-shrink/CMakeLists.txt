file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(sources)
  add_executable(spirv-shrink ${sources})
  target_include_directories(spirv-shrink PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(spirv-shrink
    PRIVATE spvshrink_opt spvshrink_oracle spvshrink_vulkan spvshrink_triage spvshrink_plugin spvshrink_dep_cli)
endif()
