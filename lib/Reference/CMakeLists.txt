halfulp_library(HalfulpReference
  Attention.cpp
  Contract.cpp
  Conv.cpp
  Elements.cpp
  Elementwise.cpp
  Frame.cpp
  Index.cpp
  Interpreter.cpp
  Layout.cpp
  Loss.cpp
  MatrixUnit.cpp
  Norm.cpp
  Orders.cpp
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
