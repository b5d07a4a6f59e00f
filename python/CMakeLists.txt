# Leaves an importable package in python/ of the build folder. setup.py makes a wheel of it.
find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/tutti)
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  tutti/*.py tutti/*.pyi tutti/py.typed)
foreach(file IN LISTS files)
  configure_file(${file} ${file} COPYONLY)
endforeach()
file(CREATE_LINK ../../bin ${package}/bin SYMBOLIC)

# There are two modules, so that a rank of a real job loads no simulator.
function(tutti_add_python_module name)
  set(target tutti-python-${name})
  file(GLOB sources CONFIGURE_DEPENDS bindings/${name}/*.cpp)
  Python_add_library(${target} MODULE WITH_SOABI ${sources})
  tutti_strict(${target})
  target_link_libraries(${target} PRIVATE pybind11::headers ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME _${name} CXX_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")
  install(TARGETS ${target} DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
endfunction()

tutti_add_python_module(real tutti::real)
target_compile_definitions(tutti-python-real PRIVATE TUTTI_VERSION="${PROJECT_VERSION}")
tutti_add_python_module(studies tutti::scenarios tutti::verify tutti::yaml)
