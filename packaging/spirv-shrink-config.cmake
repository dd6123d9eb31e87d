# Defines spirv-shrink::library for programs, and spirv-shrink::plugin, which is headers only, for plugins.
include("${CMAKE_CURRENT_LIST_DIR}/spirv-shrink-targets.cmake")
