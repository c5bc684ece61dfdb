file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(warpfold PRIVATE ${sources})
add_subdirectory(cpu)
add_subdirectory(cuda)
