file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfold_bend STATIC EXCLUDE_FROM_ALL ${sources})
target_link_libraries(warpfold_bend PUBLIC warpfold PRIVATE Threads::Threads)

file(GLOB prelude CONFIGURE_DEPENDS prelude/*.bend)
warpfold_embed(warpfold_bend warpfold::bend::prelude_files ${CMAKE_CURRENT_SOURCE_DIR} ${prelude})
