halfulp_library(HalfulpOrderedDialect
  Ops.cpp
  LINK HalfulpInterfaces)
