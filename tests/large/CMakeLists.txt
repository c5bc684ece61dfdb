warpfold_add_tests(large)
target_link_libraries(large_tests PRIVATE test_support)
set_tests_properties(large PROPERTIES LABELS large)
