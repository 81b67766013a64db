halfulp_library(HalfulpSupport
  Location.cpp
  Target.cpp)
