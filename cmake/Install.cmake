# What `cmake --install` gives. A wheel takes the components `libraries` and `tools`.

include(CMakePackageConfigHelpers)
set(package lib/cmake/Halfulp)

set(shared HalfulpC HalfulpCRuntime HalfulpSimulator)
set(tools halfulp-compile halfulp-lsp-server halfulp-opt halfulp-run)
set(static
  HalfulpCPU HalfulpCodegen HalfulpCompiler HalfulpConversion HalfulpInterfaces HalfulpMLIR HalfulpNVVM
  HalfulpNumerics HalfulpOrderedDialect HalfulpReference HalfulpRuntime HalfulpSupport HalfulpTrainDialect
  HalfulpTransforms)

foreach(target ${shared} ${static})
  string(REGEX REPLACE "^Halfulp" "" name ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_link_options(${target} INTERFACE ${HALFULP_SANITIZER_LINK_OPTIONS})
endforeach()
target_compile_features(HalfulpMLIR INTERFACE cxx_std_20)
target_compile_features(HalfulpRuntime INTERFACE cxx_std_20)
set_target_properties(${shared} ${tools} HalfulpPlugin PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS ${shared} EXPORT HalfulpC DESTINATION lib COMPONENT libraries INCLUDES DESTINATION include)
install(TARGETS ${tools} EXPORT HalfulpC DESTINATION bin COMPONENT tools)
install(TARGETS ${static} EXPORT HalfulpCXX DESTINATION lib INCLUDES DESTINATION include)
install(TARGETS HalfulpPlugin DESTINATION lib)

# These headers are the public ones. The rest of include/ serves the project's own libraries and tools.
install(DIRECTORY include/halfulp-c DESTINATION include)
foreach(root ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  install(DIRECTORY ${root}/include/halfulp DESTINATION include FILES_MATCHING
    REGEX "/include/halfulp/(Dialect|Interfaces|Transforms)/.*\\.(h|h\\.inc|td)$"
    REGEX "/Passes\\.h(\\.inc)?$"
    REGEX "/Compiler/(Compiler|Options|Pipelines|Registration)\\.h$"
    REGEX "/Reference/Interpreter\\.h$"
    REGEX "/Runtime/(Error|Program|Signature|Tensor)\\.h$"
    REGEX "/Support/(Quantizer|Target)\\.h$"
    PATTERN CopyShapes.h EXCLUDE PATTERN ShapeResolver.h EXCLUDE
    PATTERN CMakeFiles EXCLUDE)
endforeach()

install(EXPORT HalfulpC NAMESPACE Halfulp:: DESTINATION ${package})
install(EXPORT HalfulpCXX NAMESPACE Halfulp:: DESTINATION ${package})
configure_package_config_file(cmake/HalfulpConfig.cmake.in HalfulpConfig.cmake INSTALL_DESTINATION ${package})
write_basic_package_version_file(HalfulpConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/HalfulpConfig.cmake ${PROJECT_BINARY_DIR}/HalfulpConfigVersion.cmake
  DESTINATION ${package})
