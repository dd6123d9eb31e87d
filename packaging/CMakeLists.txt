# What `cmake --install` and `cpack` do. Nothing installed names the prefix, so it can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(private_libdir ${CMAKE_INSTALL_LIBDIR}/spirv-shrink)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/spirv-shrink)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

set_target_properties(spirv-shrink PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib}/spirv-shrink)
set_target_properties(spvshrink_api PROPERTIES INSTALL_RPATH $ORIGIN/spirv-shrink)
# RPATH, not RUNPATH: it also serves the carried libraries, and wins over an LD_LIBRARY_PATH, such as the Vulkan SDK's,
# that offers another SPIRV-Tools under the same file name.
foreach(target spirv-shrink spvshrink_api)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()

install(TARGETS spirv-shrink)
install(TARGETS spvshrink_api spvshrink_headers EXPORT spirv-shrink-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE FILES_MATCHING PATTERN *.h)
install(CODE "
  set(program [[$<TARGET_FILE:spirv-shrink>]])
  set(library [[$<TARGET_FILE:spvshrink_api>]])
  set(private_libdir [[${private_libdir}]])
  set(architecture [[${CMAKE_LIBRARY_ARCHITECTURE}]])")
install(SCRIPT carry_libraries.cmake)
install(CODE "
  set(compiled_in [[${SPVSHRINK_COMPILED_IN}]])
  set(licence_dir [[${CMAKE_INSTALL_DOCDIR}/licences]])")
install(SCRIPT carry_licences.cmake)

install(EXPORT spirv-shrink-targets NAMESPACE spirv-shrink:: DESTINATION ${package_dir})
write_basic_package_version_file(spirv-shrink-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES spirv-shrink-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/spirv-shrink-config-version.cmake
        DESTINATION ${package_dir})

configure_file(spirv-shrink.pc.in spirv-shrink.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/spirv-shrink.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The program writes these when it is built, which it cannot do for another machine.
if(NOT CMAKE_CROSSCOMPILING)
  set(manual ${PROJECT_BINARY_DIR}/manual)
  install(FILES ${manual}/spirv-shrink.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${manual}/spirv-shrink.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
          RENAME spirv-shrink)
  install(FILES ${manual}/spirv-shrink.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _spirv-shrink)
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CPACK_PACKAGE_FILE_NAME spirv-shrink-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_VENDOR spirv-shrink)
  set(CPACK_PACKAGE_CONTACT "The spirv-shrink project")
  set(CPACK_PACKAGE_DESCRIPTION "A test-case reducer for SPIR-V, with a library and a plugin interface.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS OFF)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libvulkan1, mesa-vulkan-drivers")
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build[^/]*/|[.]git(/|$))")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
