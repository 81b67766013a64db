halfulp_library(HalfulpNVVM
  Passes.cpp
  LINK HalfulpSupport)
