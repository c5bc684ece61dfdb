warpfold_add_tests(base)
