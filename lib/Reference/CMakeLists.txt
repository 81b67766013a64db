halfulp_library(HalfulpReference
  Attention.cpp
  ClassLoss.cpp
  Contract.cpp
  Conv.cpp
  Elements.cpp
  Elementwise.cpp
  Embedding.cpp
  Frame.cpp
  Index.cpp
  Interpreter.cpp
  Layout.cpp
  MatrixUnit.cpp
  Norm.cpp
  Orders.cpp
  PointwiseLoss.cpp
  Pool.cpp
  Precision.cpp
  Random.cpp
  Reduce.cpp
  Semantics.cpp
  Shape.cpp
  Softmax.cpp
  Statistic.cpp
  Upstream.cpp
  LINK HalfulpSupport HalfulpTrainDialect)

# The contractions' inner loops are worth optimizing. The precompiled header fits one -O level only.
set_source_files_properties(MatrixUnit.cpp Orders.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
