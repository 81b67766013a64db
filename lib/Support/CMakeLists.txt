halfulp_library(HalfulpSupport
  AffineMaps.cpp
  DeadOps.cpp
  DialectVersion.cpp
  Location.cpp
  Nesting.cpp
  Quantizer.cpp
  Target.cpp)
