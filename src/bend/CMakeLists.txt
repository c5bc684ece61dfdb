file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfold_bend STATIC ${sources})
target_link_libraries(warpfold_bend PUBLIC warpfold PRIVATE Threads::Threads)
