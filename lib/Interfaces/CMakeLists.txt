halfulp_library(HalfulpInterfaces
  Interfaces.cpp
  ShapeResolver.cpp
  ShapeRule.cpp
  TypeRule.cpp
  LINK HalfulpSupport)
