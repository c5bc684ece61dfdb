# Apart from the main library, so that the MLIR passes can link it alone.
add_library(warpfold_layout STATIC EXCLUDE_FROM_ALL
            cuda_text.cpp drawing.cpp mlir_text.cpp nested_text.cpp presets.cpp)
target_include_directories(warpfold_layout PUBLIC
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
