halfulp_library(HalfulpCPU
  Attention.cpp
  AttentionBackward.cpp
  AttentionBase.cpp
  ColumnReduction.cpp
  Contraction.cpp
  Dot.cpp
  EmitKernels.cpp
  LaneSum.cpp
  Matrix.cpp
  Passes.cpp
  RegisterTile.cpp
  Rows.cpp
  Scan.cpp
  Scatter.cpp
  Task.cpp
  LINK HalfulpCodegen HalfulpNumerics)
