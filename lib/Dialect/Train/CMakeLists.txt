halfulp_library(HalfulpTrainDialect
  Activation.cpp
  Attention.cpp
  Attributes.cpp
  Checks.cpp
  ClassLoss.cpp
  Contract.cpp
  Conv.cpp
  Dialect.cpp
  Discrete.cpp
  Elementwise.cpp
  Embedding.cpp
  Gradients.cpp
  Index.cpp
  Layer.cpp
  Mask.cpp
  Norm.cpp
  PointwiseLoss.cpp
  Pool.cpp
  Precision.cpp
  Probe.cpp
  Quantize.cpp
  Random.cpp
  Recipe.cpp
  RecipeAttributes.cpp
  Reduce.cpp
  Shape.cpp
  Softmax.cpp
  Sort.cpp
  Statistic.cpp
  Transcendental.cpp
  LINK HalfulpInterfaces)

# clang-tidy does not look into a precompiled header, so it sees the dialect's headers here.
set_source_files_properties(Dialect.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
