halfulp_library(HalfulpNumerics
  Attention.cpp
  Casts.cpp
  ExpandArithmetic.cpp
  Fp8.cpp
  Functions.cpp
  Passes.cpp
  Quantize.cpp
  Random.cpp
  Supported.cpp
  LINK HalfulpSupport)
