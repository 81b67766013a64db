halfulp_library(HalfulpOrderedDialect
  Contract.cpp
  Ops.cpp
  Quantize.cpp
  LINK HalfulpInterfaces)

# clang-tidy does not look into a precompiled header, so it sees the dialect's headers here.
set_source_files_properties(Ops.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
