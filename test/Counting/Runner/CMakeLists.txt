halfulp_executable(halfulp-count Cases.cpp Main.cpp Sums.cpp Walk.cpp LINK HalfulpCompiler)
