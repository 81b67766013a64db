halfulp_library(HalfulpNumerics
  Casts.cpp
  ExpandArithmetic.cpp
  Passes.cpp
  Random.cpp
  LINK HalfulpSupport)
