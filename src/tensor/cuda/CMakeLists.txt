file(GLOB sources CONFIGURE_DEPENDS *.cpp sort/*.cpp)
target_sources(warpfold PRIVATE ${sources})

warpfold_require(nlohmann_json)
get_target_property(json_includes nlohmann_json::nlohmann_json INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(warpfold SYSTEM PRIVATE "$<BUILD_INTERFACE:${json_includes}>")
