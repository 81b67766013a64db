add_library(HalfulpSimulator SHARED
  Allocate.cpp
  Capture.cpp
  Context.cpp
  Copy.cpp
  Counts.cpp
  Device.cpp
  Driver.cpp
  Error.cpp
  Event.cpp
  Graph.cpp
  Launch.cpp
  Memory.cpp
  Module.cpp
  Stream.cpp
  TensorMap.cpp)
target_link_libraries(HalfulpSimulator PRIVATE HalfulpMachine HalfulpPtx)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
# Its calls of its own functions must not reach a real driver in the same process, and its
# state outlives every dlclose.
target_link_options(HalfulpSimulator PRIVATE
  LINKER:--version-script=${exports} LINKER:-Bsymbolic LINKER:-z,nodelete)
set_target_properties(HalfulpSimulator PROPERTIES OUTPUT_NAME halfulp-simulator LINK_DEPENDS ${exports})
halfulp_precompile(HalfulpSimulator Standard)
# Callers declare a driver's enumerations for themselves, which UBSan would take for other types.
target_compile_options(HalfulpSimulator PRIVATE $<$<BOOL:${HALFULP_SANITIZE}>:-fno-sanitize=function>)
