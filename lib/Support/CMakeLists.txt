halfulp_library(HalfulpSupport
  DeadOps.cpp
  DialectVersion.cpp
  Location.cpp
  Quantizer.cpp
  Target.cpp)
