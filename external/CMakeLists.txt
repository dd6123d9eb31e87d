# Finds the dependencies and offers each as one spvshrink_dep_* target. Nothing is downloaded.
set(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL ON)
find_package(Threads REQUIRED)
find_package(SPIRV-Headers REQUIRED)
find_package(SPIRV-Tools REQUIRED)
find_package(SPIRV-Tools-opt REQUIRED)
find_package(glslang REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_path(SPVSHRINK_VULKAN_INCLUDE vulkan/vulkan.h REQUIRED)

add_library(spvshrink_dep_base INTERFACE)
target_link_libraries(spvshrink_dep_base INTERFACE fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

# The core library's target name differs between packagings; the optimizer's brings it along.
add_library(spvshrink_dep_spirv INTERFACE)
target_link_libraries(spvshrink_dep_spirv INTERFACE SPIRV-Tools-opt SPIRV-Headers::SPIRV-Headers)

add_library(spvshrink_dep_glslang INTERFACE)
target_link_libraries(spvshrink_dep_glslang
  INTERFACE glslang::glslang glslang::SPIRV glslang::glslang-default-resource-limits)

add_library(spvshrink_dep_json INTERFACE)
target_link_libraries(spvshrink_dep_json INTERFACE nlohmann_json::nlohmann_json)

add_library(spvshrink_dep_cli INTERFACE)
target_link_libraries(spvshrink_dep_cli INTERFACE CLI11::CLI11)

# Headers only: the loader is opened at run time, so everything else works without it.
add_library(spvshrink_dep_vulkan INTERFACE)
target_include_directories(spvshrink_dep_vulkan SYSTEM INTERFACE ${SPVSHRINK_VULKAN_INCLUDE})

# Optional: without elfutils' libdw, a crash that prints nothing gets a weak signature instead of its stack frames.
add_library(spvshrink_dep_unwind INTERFACE)
find_path(SPVSHRINK_DW_INCLUDE elfutils/libdwfl.h)
find_library(SPVSHRINK_DW_LIBRARY dw)
find_library(SPVSHRINK_ELF_LIBRARY elf)
if(SPVSHRINK_DW_INCLUDE AND SPVSHRINK_DW_LIBRARY AND SPVSHRINK_ELF_LIBRARY)
  target_include_directories(spvshrink_dep_unwind SYSTEM INTERFACE ${SPVSHRINK_DW_INCLUDE})
  target_link_libraries(spvshrink_dep_unwind INTERFACE ${SPVSHRINK_DW_LIBRARY} ${SPVSHRINK_ELF_LIBRARY})
  target_compile_definitions(spvshrink_dep_unwind INTERFACE SPVSHRINK_HAVE_LIBDW)
else()
  message(STATUS "libdw not found: silent crashes will not be told apart by their stack frames")
endif()
