halfulp_library(HalfulpTransforms
  Autocast/LowerAutocast.cpp
  Autocast/Scope.cpp
  Autodiff/Differentiate.cpp
  Autodiff/MinimumCut.cpp
  Autodiff/SavePlan.cpp
  Autodiff/SelectSavedOperands.cpp
  InlineCalls.cpp
  Linalg/AuditPrecision.cpp
  Linalg/NarrowSums.cpp
  Linalg/Revisits.cpp
  Linalg/RunningSums.cpp
  Linalg/ValueFlow.cpp
  Linalg/WidenSums.cpp
  Passes.cpp
  Precision/FixOutputTypes.cpp
  Precision/InsertDowncasts.cpp
  Precision/UpcastAccumulators.cpp
  Precision/VerifyPrecision.cpp
  Recipes/ApplyRecipes.cpp
  Report.cpp
  Retyper.cpp
  Rules.cpp
  SetTarget.cpp
  LINK HalfulpTrainDialect)
target_include_directories(HalfulpTransforms PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
