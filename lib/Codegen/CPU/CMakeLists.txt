halfulp_library(HalfulpCPU
  Passes.cpp
  LINK HalfulpSupport)
