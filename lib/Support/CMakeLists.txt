halfulp_library(HalfulpSupport
  DialectVersion.cpp
  Location.cpp
  Target.cpp)
