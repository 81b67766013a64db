cmake_minimum_required(VERSION 3.25)
project(TrainInC LANGUAGES C)

find_package(Halfulp REQUIRED COMPONENTS C)

# This one compiles its step when it runs.
add_executable(compile-and-train CompileAndTrain.c Train.c)
target_link_libraries(compile-and-train PRIVATE Halfulp::C)

# This one needs no LLVM when it runs: its step is compiled now.
add_executable(load-and-train LoadAndTrain.c Train.c step.so)
target_link_libraries(load-and-train PRIVATE Halfulp::CRuntime)
add_custom_command(OUTPUT step.so DEPENDS step.mlir
  COMMAND Halfulp::halfulp-compile ${CMAKE_CURRENT_SOURCE_DIR}/step.mlir -o step.so VERBATIM)
set_source_files_properties(step.so PROPERTIES HEADER_FILE_ONLY ON)
