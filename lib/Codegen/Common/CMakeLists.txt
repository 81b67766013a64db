halfulp_library(HalfulpCodegen
  Passes.cpp
  LINK HalfulpSupport)
