# How every target of the project is declared, so that all share one set of flags.

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

function(tapeline_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wnon-virtual-dtor
    $<$<BOOL:${TAPELINE_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # At -O3, g++ 12 reports an impossible overlap in "literal" + std::string.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT TAPELINE_LINT)
    # Without it, g++ inlines no exported function in position-independent code.
    target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  endif()
  if(TAPELINE_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${TAPELINE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    if(TAPELINE_SANITIZE MATCHES "address.*undefined")
      # ASan sees what these would, and they take a fifth of the build.
      target_compile_options(${target} PRIVATE -fno-sanitize=null,object-size,vptr)
    endif()
    target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
    target_link_options(${target} PUBLIC -fsanitize=${TAPELINE_SANITIZE})
  endif()
endfunction()

# tapeline_precompile(TARGET HEADER...) parses these and the usual standard headers once, which is
# half the work on a small file. The lint cannot read g++'s, and makes its own.
function(tapeline_precompile target)
  if(NOT TAPELINE_LINT)
    target_precompile_headers(${target} PRIVATE
      <algorithm> <chrono> <filesystem> <functional> <memory> <optional> <span> <string> <vector>
      ${ARGN})
  endif()
endfunction()

# tapeline_folders(TARGET FOLDER...) adds every source of these folders, and compiles each
# folder as one file. That takes under half the time, so no two of its files may share a private name.
function(tapeline_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TAPELINE_UNITY} UNITY_BUILD_MODE GROUP)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT TAPELINE_LINT)
    # A whole folder runs out of g++'s allowance for inlining. It then calls even the smallest
    # functions, and the linker may give it a copy from code that is not optimised.
    target_compile_options(${target} PRIVATE --param=inline-unit-growth=150)
  endif()
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    target_sources(${target} PRIVATE ${sources})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# tapeline_library(NAME) declares and installs tapeline::NAME, with the headers in include/. Any other
# header is private, and is included by its path from the project's root.
function(tapeline_library name)
  set(target tapeline_${name})
  add_library(${target} STATIC)
  add_library(tapeline::${name} ALIAS ${target})
  tapeline_configure(${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${PROJECT_SOURCE_DIR})
  install(TARGETS ${target} EXPORT tapeline-targets)
  install(DIRECTORY include/ TYPE INCLUDE)
endfunction()
