halfulp_library(HalfulpSupport
  DeadOps.cpp
  DialectVersion.cpp
  Location.cpp
  Nesting.cpp
  Quantizer.cpp
  Target.cpp)
