halfulp_library(HalfulpConversion
  Passes.cpp
  LINK HalfulpSupport)
