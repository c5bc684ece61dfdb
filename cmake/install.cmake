install(TARGETS warpfold EXPORT warpfold-targets)
install(DIRECTORY include/warpfold TYPE INCLUDE)
