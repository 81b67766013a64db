halfulp_executable(halfulp-opt halfulp-opt/Main.cpp LINK HalfulpCompiler)
