# warpfold_require(NAME) makes a dependency's targets available.
macro(warpfold_require name)
  find_package(${name} CONFIG REQUIRED)
endmacro()
