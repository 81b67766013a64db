halfulp_library(HalfulpReference
  Attention.cpp
  Contract.cpp
  Elements.cpp
  Elementwise.cpp
  Frame.cpp
  Index.cpp
  Interpreter.cpp
  Layout.cpp
  Loss.cpp
  Norm.cpp
  Orders.cpp
  Precision.cpp
  Random.cpp
  Reduce.cpp
  Semantics.cpp
  Shape.cpp
  Upstream.cpp
  LINK HalfulpSupport HalfulpTrainDialect)

# The contractions' inner loop is worth vectorizing. The precompiled header fits one -O level only.
set_source_files_properties(Orders.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
