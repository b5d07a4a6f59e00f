# What lets others find an installed tutti: CMake's package files, pkg-config files, and a .deb.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tutti)
install(EXPORT tutti-targets NAMESPACE tutti:: DESTINATION ${package_dir})
# Programs keep working with every later release.
write_basic_package_version_file(tutti-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/tutti-config.cmake cmake/plugin.cmake
              ${PROJECT_BINARY_DIR}/tutti-config-version.cmake
        DESTINATION ${package_dir})
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
function(tutti_install_pc name libraries)
  configure_file(cmake/tutti.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
tutti_install_pc(tutti -ltutti-real)
if(TUTTI_WITH_SIMGRID)
  tutti_install_pc(tutti-sim "-ltutti-sim -ltutti-topology")
endif()
if(TARGET tutti::mpi)
  tutti_install_pc(tutti-mpi "-ltutti-mpi-endpoint -ltutti-real")
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The tutti developers")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libcereal-dev)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "iproute2, openmpi-bin, libgtest-dev, librapidcheck-dev")
  include(CPack)
endif()
