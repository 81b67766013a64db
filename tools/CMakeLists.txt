halfulp_library(HalfulpCommandLine Common/CommandLine.cpp LINK HalfulpCompiler)
target_include_directories(HalfulpCommandLine PUBLIC Common)
target_compile_definitions(HalfulpCommandLine PRIVATE HALFULP_VERSION="${PROJECT_VERSION}")

halfulp_executable(halfulp-opt halfulp-opt/Main.cpp LINK HalfulpCompiler)
halfulp_executable(halfulp-compile halfulp-compile/Main.cpp LINK HalfulpCommandLine)
halfulp_executable(halfulp-run
  halfulp-run/Formats.cpp
  halfulp-run/Main.cpp
  halfulp-run/Npy.cpp
  halfulp-run/Safetensors.cpp
  halfulp-run/TensorFiles.cpp
  halfulp-run/Text.cpp
  LINK HalfulpCommandLine)
halfulp_executable(halfulp-demo halfulp-demo/Main.cpp halfulp-demo/Trainer.cpp LINK HalfulpCommandLine)
