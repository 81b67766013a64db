find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
halfulp_executable(halfulp-unit-tests ${sources} LINK HalfulpCompiler HalfulpMachine GTest::gtest GTest::gmock z)
set_target_properties(halfulp-unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(Transforms/Samples.cpp PROPERTIES
  COMPILE_DEFINITIONS HALFULP_TEST_FOLDER="${PROJECT_SOURCE_DIR}/test")
