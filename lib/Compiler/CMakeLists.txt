halfulp_library(HalfulpCompiler
  Cache.cpp
  Compilation.cpp
  Compiler.cpp
  Dump.cpp
  Files.cpp
  HostCode.cpp
  Link.cpp
  Options.cpp
  ParserTraps.cpp
  Pipelines.cpp
  ReferenceProgram.cpp
  Reflection.cpp
  Registration.cpp
  Reproducer.cpp
  SourceText.cpp
  TypeSketch.cpp
  LINK HalfulpCPU HalfulpCodegen HalfulpConversion HalfulpNVVM HalfulpNumerics HalfulpOrderedDialect
       HalfulpReference HalfulpRuntime HalfulpTrainDialect HalfulpTransforms)
target_link_libraries(HalfulpCompiler PRIVATE lldELF)
# The cache tells one build of the compiler from another by this hash.
target_link_options(HalfulpCompiler INTERFACE LINKER:--build-id)
