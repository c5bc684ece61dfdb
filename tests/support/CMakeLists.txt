file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
# The reference loops over every element of every case, so unlike the tests it is optimised.
target_compile_options(test_support PRIVATE -O1)
target_link_libraries(test_support PUBLIC warpfold GTest::gtest)
