halfulp_library(HalfulpNVVM
  Attention.cpp
  AttentionBackward.cpp
  Contract.cpp
  Device.cpp
  Elementwise.cpp
  EmbedPtx.cpp
  EmitGpuKernels.cpp
  Head.cpp
  Passes.cpp
  Reduce.cpp
  Rows.cpp
  Scan.cpp
  ScatterAdd.cpp
  SharedTile.cpp
  Tree.cpp
  WarpTile.cpp
  LINK HalfulpCodegen HalfulpNumerics HalfulpOrderedDialect HalfulpSupport)
