# Assembles the package in build/python: links to the sources, the extension, and
# the metadata through which torch.compile finds the backend.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

# Finds an installed package's folder without importing it.
function(find_python_package name folder)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import importlib.util; print(*importlib.util.find_spec('${name}').submodule_search_locations)"
    OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${folder} ${found} PARENT_SCOPE)
endfunction()
find_python_package(nanobind nanobind_folder)
find_python_package(tvm_ffi dlpack_folder)
find_package(nanobind CONFIG REQUIRED PATHS ${nanobind_folder}/cmake NO_DEFAULT_PATH)

set(package ${CMAKE_CURRENT_BINARY_DIR}/halfulp)

nanobind_add_module(HalfulpPython NB_SUPPRESS_WARNINGS
  native/Enqueue.cpp native/Function.cpp native/Module.cpp native/ResultPool.cpp native/Tensors.cpp)
target_link_libraries(HalfulpPython PRIVATE HalfulpC)
# Only for dlpack.h, which DLPack's authors ship in that package.
target_include_directories(HalfulpPython SYSTEM PRIVATE ${dlpack_folder}/include)
set_target_properties(HalfulpPython PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)
install(TARGETS HalfulpPython DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/halfulp halfulp/*)
list(REMOVE_ITEM sources __pycache__)
file(MAKE_DIRECTORY ${package})
foreach(source ${sources})
  file(RELATIVE_PATH original ${package} ${CMAKE_CURRENT_SOURCE_DIR}/halfulp/${source})
  file(CREATE_LINK ${original} ${package}/${source} SYMBOLIC)
endforeach()
# A wheel has these two in the package.
foreach(folder bin lib)
  file(CREATE_LINK ../../${folder} ${package}/${folder} SYMBOLIC)
endforeach()

set(project_file ${PROJECT_SOURCE_DIR}/pyproject.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${project_file} write_metadata.py)
execute_process(
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/write_metadata.py ${project_file} ${CMAKE_CURRENT_BINARY_DIR}
  COMMAND_ERROR_IS_FATAL ANY)
