file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(warpfold PRIVATE ${sources})

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/warpfold/device/*.cuh
     ${PROJECT_SOURCE_DIR}/include/warpfold/device/*.hpp)
warpfold_embed(warpfold warpfold::gpu::embedded_headers ${PROJECT_SOURCE_DIR}/include ${headers})
