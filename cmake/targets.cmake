# How every library and program of the project is built.
include(GNUInstallDirs)
find_package(fmt REQUIRED)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN;$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2)
endif()
if(TUTTI_SANITIZE)
  add_compile_options(-fsanitize=${TUTTI_SANITIZE} -fno-sanitize-recover=all -O0 -g1)
  add_link_options(-fsanitize=${TUTTI_SANITIZE})
endif()

# Private headers are included by their path from the root: "algorithms/runtime/endpoint.hpp".
function(tutti_configure target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE fmt::fmt)
endfunction()

function(tutti_strict target)
  tutti_configure(${target})
  # g++ 12 reports overlaps inside std::string that are not there (its bug 105329), and clang 19
  # blames std::stable_sort's callers for what libstdc++ 12 does inside it.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wold-style-cast -Wnon-virtual-dtor
    -Wno-sign-conversion $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
    $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>
    $<$<BOOL:${TUTTI_WERROR}>:-Werror>)
  # Asio and SimGrid have fences, which ThreadSanitizer ignores. That can add a report, but hides none.
  if(TUTTI_SANITIZE MATCHES thread)
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
  endif()
endfunction()

# tutti_add_library(name SOURCES ... PUBLIC libraries... PRIVATE libraries...) makes tutti::name.
# Its public headers are in include/, or else in the folder after HEADERS.
# Libraries are shared, so that plug-ins and the command see one registry.
function(tutti_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADERS" "SOURCES;PUBLIC;PRIVATE")
  if(NOT arg_HEADERS)
    set(arg_HEADERS include)
  endif()
  set(target tutti-${name})
  add_library(${target} SHARED ${arg_SOURCES})
  add_library(tutti::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/${arg_HEADERS}>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # Calls within a library are direct.
  target_compile_options(${target} PRIVATE -fno-semantic-interposition -fno-plt)
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
  target_link_libraries(${target} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  # A call against the direction of the folders then fails to link.
  if(NOT TUTTI_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
  tutti_strict(${target})
  install(TARGETS ${target} EXPORT tutti-targets)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${arg_HEADERS})
    install(DIRECTORY ${arg_HEADERS}/ TYPE INCLUDE)
  endif()
endfunction()

# tutti_optimise_together(name PATTERNS...) lets g++ inline across the files of tutti::name that a
# tiny collective passes through. Its LTO can mix up coroutines of one name in different files,
# even in unnamed namespaces, so every coroutine in the project has a name of its own.
function(tutti_optimise_together name)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT TUTTI_SANITIZE
     AND NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
    file(GLOB files ${ARGN})
    set(flags -flto -O3 --param=max-inline-insns-auto=120)
    set_source_files_properties(${files} PROPERTIES COMPILE_OPTIONS "${flags}")
    target_link_options(tutti-${name} PRIVATE ${flags} -flto-partition=one)
  endif()
endfunction()

# Makes each target under `directory` compile the files of a folder as one, so that their headers
# are read once. Files with options of their own stay apart. See CONTRIBUTING.md.
function(tutti_unify_folders directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    list(LENGTH sources count)
    if(count LESS 2)
      continue()
    endif()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
      UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
    # g++ takes a joined file for a header, where types of unnamed namespaces would be a fault.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory})
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} DIRECTORY ${directory} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endforeach()
  get_directory_property(subdirectories DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(subdirectory IN LISTS subdirectories)
    tutti_unify_folders(${subdirectory})
  endforeach()
endfunction()
