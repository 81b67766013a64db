halfulp_library(HalfulpNumerics
  Passes.cpp
  Random.cpp
  LINK HalfulpSupport)
