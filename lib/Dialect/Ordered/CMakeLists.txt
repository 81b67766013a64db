halfulp_library(HalfulpOrderedDialect
  Contract.cpp
  Ops.cpp
  Quantize.cpp
  LINK HalfulpInterfaces)
