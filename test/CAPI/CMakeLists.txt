# One C client, built against each of the two shared libraries.
foreach(library HalfulpC HalfulpCRuntime)
  add_executable(${library}Client Client.c)
  target_link_libraries(${library}Client PRIVATE ${library})
  set_target_properties(${library}Client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
target_compile_definitions(HalfulpCClient PRIVATE WITH_COMPILER)
