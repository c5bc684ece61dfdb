warpfold_require(nlohmann_json)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfold_io STATIC ${sources})
target_link_libraries(warpfold_io PUBLIC warpfold PRIVATE nlohmann_json::nlohmann_json)
