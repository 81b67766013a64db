halfulp_library(HalfulpNumerics
  Passes.cpp
  LINK HalfulpSupport)
