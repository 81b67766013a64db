halfulp_library(HalfulpInterfaces
  ShapeResolver.cpp
  ShapeRule.cpp
  LINK HalfulpSupport)
