find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(halfulp-unit-tests ${sources})
target_link_libraries(halfulp-unit-tests PRIVATE HalfulpCompiler HalfulpMachine GTest::gtest GTest::gmock z)
halfulp_precompile(halfulp-unit-tests UnitTests)
set_target_properties(halfulp-unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(Transforms/Samples.cpp PROPERTIES
  COMPILE_DEFINITIONS HALFULP_TEST_FOLDER="${PROJECT_SOURCE_DIR}/test")
