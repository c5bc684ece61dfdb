file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(warpfold PRIVATE ${sources})
