add_library(HalfulpPtx STATIC
  Arguments.cpp
  Declaration.cpp
  Decoder.cpp
  Flow.cpp
  FormTable.cpp
  Forms.cpp
  KernelBuilder.cpp
  Lexer.cpp
  Module.cpp
  Parser.cpp
  Registers.cpp
  Words.cpp)
set_target_properties(HalfulpPtx PROPERTIES CXX_VISIBILITY_PRESET hidden)
halfulp_precompile(HalfulpPtx Standard)
