include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/warpfold)
install(TARGETS warpfold EXPORT warpfold-targets)
install(DIRECTORY include/warpfold TYPE INCLUDE)
install(EXPORT warpfold-targets NAMESPACE warpfold:: DESTINATION ${package_directory})
write_basic_package_version_file(warpfold-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/warpfold-config.cmake ${PROJECT_BINARY_DIR}/warpfold-config-version.cmake
        DESTINATION ${package_directory})
