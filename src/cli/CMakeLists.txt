warpfold_require(CLI11)
warpfold_require(fmt)
warpfold_require(nlohmann_json)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(warpfold_command ${sources})
set_target_properties(warpfold_command PROPERTIES
                      OUTPUT_NAME warpfold RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(warpfold_command PRIVATE warpfold_bend warpfold_io warpfold_layout
                      CLI11::CLI11 fmt::fmt-header-only nlohmann_json::nlohmann_json)
# Optimising the argument parser costs much compile time and buys no speed.
set_source_files_properties(command.cpp PROPERTIES COMPILE_OPTIONS -O0)
install(TARGETS warpfold_command)
