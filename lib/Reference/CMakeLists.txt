halfulp_library(HalfulpReference
  Activation.cpp
  Attention.cpp
  ClassLoss.cpp
  Codes.cpp
  Contract.cpp
  Conv.cpp
  Copy.cpp
  Discrete.cpp
  Elements.cpp
  Elementwise.cpp
  Embedding.cpp
  Frame.cpp
  Groups.cpp
  Index.cpp
  Interpreter.cpp
  Layout.cpp
  LogCumSumExp.cpp
  MatrixUnit.cpp
  Norm.cpp
  Orders.cpp
  PointwiseLoss.cpp
  Pool.cpp
  Precision.cpp
  Probe.cpp
  Quantize.cpp
  Quantized.cpp
  Random.cpp
  Reduce.cpp
  Semantics.cpp
  Shape.cpp
  Softmax.cpp
  Sort.cpp
  Statistic.cpp
  Transcendental.cpp
  Upstream.cpp
  LINK HalfulpSupport HalfulpTrainDialect)

# The inner loops of contracting and quantizing are worth optimizing. The precompiled header fits one -O level only.
set_source_files_properties(Codes.cpp MatrixUnit.cpp Orders.cpp Quantized.cpp
  PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
