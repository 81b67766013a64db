halfulp_library(HalfulpTrainDialect
  Attention.cpp
  Attributes.cpp
  Contract.cpp
  Dialect.cpp
  Elementwise.cpp
  Gradients.cpp
  Index.cpp
  Loss.cpp
  Norm.cpp
  Precision.cpp
  Random.cpp
  Reduce.cpp
  Shape.cpp
  Softmax.cpp
  Statistic.cpp
  LINK HalfulpInterfaces)
