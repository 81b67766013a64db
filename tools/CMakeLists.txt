halfulp_library(HalfulpCommandLine Common/CommandLine.cpp LINK HalfulpCompiler)
target_include_directories(HalfulpCommandLine PUBLIC Common)

halfulp_library(HalfulpTensorFormats
  halfulp-run/Formats.cpp
  halfulp-run/Npy.cpp
  halfulp-run/Safetensors.cpp
  halfulp-run/Text.cpp
  LINK HalfulpRuntime HalfulpSupport)
target_include_directories(HalfulpTensorFormats PUBLIC halfulp-run)

halfulp_executable(halfulp-opt halfulp-opt/Main.cpp LINK HalfulpCompiler)
halfulp_executable(halfulp-compile halfulp-compile/Main.cpp LINK HalfulpCommandLine)
halfulp_executable(halfulp-run halfulp-run/Main.cpp halfulp-run/TensorFiles.cpp
  LINK HalfulpCommandLine HalfulpTensorFormats)
halfulp_executable(halfulp-lsp-server halfulp-lsp-server/Main.cpp LINK HalfulpCompiler)
halfulp_executable(halfulp-demo halfulp-demo/Main.cpp halfulp-demo/Trainer.cpp LINK HalfulpCommandLine)

add_library(HalfulpPlugin MODULE plugin/Plugin.cpp)
target_link_libraries(HalfulpPlugin PRIVATE HalfulpCompiler)
halfulp_use_mlir(HalfulpPlugin)
set_target_properties(HalfulpPlugin PROPERTIES OUTPUT_NAME halfulp-plugin)

foreach(target HalfulpCommandLine HalfulpPlugin)
  target_compile_definitions(${target} PRIVATE HALFULP_VERSION="${PROJECT_VERSION}")
endforeach()
