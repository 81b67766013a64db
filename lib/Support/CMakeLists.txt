halfulp_library(HalfulpSupport
  DeadOps.cpp
  DialectVersion.cpp
  Location.cpp
  Target.cpp)
