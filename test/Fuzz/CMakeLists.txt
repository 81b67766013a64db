halfulp_executable(halfulp-fuzz Readers.cpp LINK HalfulpPtx HalfulpTensorFormats)
target_include_directories(halfulp-fuzz PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_options(halfulp-fuzz PRIVATE -fsanitize=fuzzer)

# Coverage guides the fuzzer only in the sanitizers' build, whose runtime has the hooks for every program.
if(HALFULP_SANITIZE)
  # libFuzzer's libraries would come before the shared runtime, which has to be first.
  target_link_options(halfulp-fuzz PRIVATE -static-libsan)
  foreach(reader HalfulpPtx HalfulpRuntime HalfulpTensorFormats)
    target_compile_options(${reader} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
  endforeach()
  target_compile_options(HalfulpRuntime PRIVATE -fsanitize-coverage-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/unguided.txt)
endif()
