halfulp_library(HalfulpCompiler
  Registration.cpp
  LINK HalfulpCPU HalfulpCodegen HalfulpConversion HalfulpNVVM HalfulpNumerics HalfulpOrderedDialect
       HalfulpTrainDialect HalfulpTransforms)
