# LLVM's package file probes for C libraries, so C is enabled, but only where there is an MLIR.
find_path(MLIR_DIR MLIRConfig.cmake PATHS /usr/lib/llvm-22 /usr/lib64/llvm22
          PATH_SUFFIXES lib/cmake/mlir lib64/cmake/mlir)
if(MLIR_DIR)
  enable_language(C)
  find_package(MLIR 22.1 CONFIG QUIET)
endif()
if(NOT MLIR_FOUND OR NOT TARGET MLIR OR NOT TARGET LLVM)
  if(NOT WARPFOLD_MLIR STREQUAL "AUTO")
    message(FATAL_ERROR "MLIR 22 with its shared libraries was not found. Install mlir-22-tools, "
                        "libmlir-22-dev and llvm-22-dev, or set MLIR_DIR.")
  endif()
  message(STATUS "MLIR 22 was not found, so warpfold-opt is left out")
  return()
endif()

add_library(warpfold_mlir_headers INTERFACE)
target_include_directories(warpfold_mlir_headers SYSTEM INTERFACE
                           ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_include_directories(warpfold_mlir_headers INTERFACE
                           ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
# The passes spend their time inside MLIR's library, so optimising them only slows the build.
target_compile_options(warpfold_mlir_headers INTERFACE
                       -O0 $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)
target_link_libraries(warpfold_mlir_headers INTERFACE MLIR LLVM)

# Parsing MLIR's headers is most of the cost of a file, so they are parsed once.
file(GLOB sources CONFIGURE_DEPENDS passes/*.cpp)
add_library(warpfold_passes OBJECT ${sources})
set_target_properties(warpfold_passes PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(warpfold_passes PUBLIC warpfold_mlir_headers warpfold_layout)

add_executable(warpfold-opt opt.cpp)
add_library(warpfold-mlir-plugin MODULE plugin.cpp)
foreach(target warpfold-opt warpfold-mlir-plugin)
  target_link_libraries(${target} PRIVATE warpfold_passes)
  set_target_properties(${target} PROPERTIES PREFIX "" INSTALL_RPATH ${LLVM_LIBRARY_DIR}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
target_compile_definitions(warpfold-mlir-plugin PRIVATE WARPFOLD_VERSION="${PROJECT_VERSION}")
set_target_properties(warpfold-opt PROPERTIES STOCK_TOOLS ${LLVM_TOOLS_BINARY_DIR})
install(TARGETS warpfold-opt warpfold-mlir-plugin LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
