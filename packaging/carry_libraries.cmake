# Runs at install time: copies the shared libraries that `program` and `library` need, and that are not the system's,
# into `private_libdir`.
cmake_policy(VERSION 3.22)

set(system_library "^/(usr/)?lib(32|64|x32)?/")
set(cxx_runtime "^lib(stdc\\+\\+|gcc_s)\\.")
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" LIBRARIES "${library}"
     RESOLVED_DEPENDENCIES_VAR carried PRE_EXCLUDE_REGEXES ${cxx_runtime} POST_EXCLUDE_REGEXES ${system_library})

# Vulkan drivers are loaded into the same process and share its libstdc++, so one that we carry can break a driver that
# is newer. It comes along only if the system's lacks a symbol version that we need.
set(symbol_version "^(GLIBCXX|CXXABI)_[0-9.]+$")
set(lacking "")
foreach(file IN LISTS program library carried)
  file(STRINGS "${file}" versions REGEX ${symbol_version})
  list(APPEND lacking ${versions})
endforeach()
foreach(folder /usr/lib/${architecture} /usr/lib64 /usr/lib)
  if(EXISTS ${folder}/libstdc++.so.6)
    file(STRINGS ${folder}/libstdc++.so.6 versions REGEX ${symbol_version})
    list(REMOVE_ITEM lacking ${versions})
    break()
  endif()
endforeach()
if(lacking)
  list(REMOVE_DUPLICATES lacking)
  message(STATUS "Carrying the C++ runtime, since the system's lacks ${lacking}")
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" RESOLVED_DEPENDENCIES_VAR runtime
       PRE_INCLUDE_REGEXES ${cxx_runtime} PRE_EXCLUDE_REGEXES . POST_EXCLUDE_REGEXES ${system_library})
  list(APPEND carried ${runtime})
endif()

if(NOT IS_ABSOLUTE "${private_libdir}")
  set(private_libdir "${CMAKE_INSTALL_PREFIX}/${private_libdir}")
endif()
foreach(file IN LISTS carried)
  file(INSTALL "${file}" DESTINATION "${private_libdir}" TYPE SHARED_LIBRARY FOLLOW_SYMLINK_CHAIN)
endforeach()
