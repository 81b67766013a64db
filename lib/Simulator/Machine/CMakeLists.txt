add_library(HalfulpMachine STATIC
  Access.cpp
  AsyncCopies.cpp
  Banks.cpp
  Barriers.cpp
  Bits.cpp
  Block.cpp
  Buffers.cpp
  Cluster.cpp
  ClusterBarrier.cpp
  Compare.cpp
  Convert.cpp
  Exchange.cpp
  Float.cpp
  Formats.cpp
  GlobalRaces.cpp
  GroupArithmetic.cpp
  GroupProducts.cpp
  Handlers.cpp
  Integer.cpp
  Launch.cpp
  Matrix.cpp
  Mbarriers.cpp
  Meeting.cpp
  Memory.cpp
  Move.cpp
  Order.cpp
  RegisterPool.cpp
  Report.cpp
  Schedule.cpp
  SharedMemory.cpp
  TensorCopies.cpp
  Warp.cpp)
target_link_libraries(HalfulpMachine PUBLIC HalfulpPtx HalfulpMatrixUnit gomp)
set_target_properties(HalfulpMachine PROPERTIES CXX_VISIBILITY_PRESET hidden)
# A register is read as whichever type an instruction names, and sqrt vectorizes only without errno.
target_compile_options(HalfulpMachine PRIVATE -fno-strict-aliasing -fno-math-errno)
halfulp_precompile(HalfulpMachine Standard)
