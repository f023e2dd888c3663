find_path(CLANG_19_INCLUDE_DIR clang/Frontend/FrontendPluginRegistry.h
          PATHS /usr/lib/llvm-19/include NO_DEFAULT_PATH REQUIRED)

# It links nothing: the clang-tidy that loads it has every symbol.
add_library(tidy_plugin MODULE project_scope.cpp)
tapeline_configure(tidy_plugin)
target_include_directories(tidy_plugin SYSTEM PRIVATE ${CLANG_19_INCLUDE_DIR})
set_target_properties(tidy_plugin PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
