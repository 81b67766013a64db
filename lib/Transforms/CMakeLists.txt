halfulp_library(HalfulpTransforms
  Passes.cpp
  LINK HalfulpSupport)
