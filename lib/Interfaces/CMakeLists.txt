halfulp_library(HalfulpInterfaces
  CopyShapes.cpp
  Interfaces.cpp
  ShapeResolver.cpp
  ShapeRule.cpp
  TypeRule.cpp
  LINK HalfulpSupport)
