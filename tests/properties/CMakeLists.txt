find_package(rapidcheck REQUIRED)

add_executable(property_tests sizes_test.cpp memory_planner_test.cpp)
target_compile_options(property_tests PRIVATE -O0)
target_link_libraries(property_tests PRIVATE weft_jit rapidcheck GTest::gtest_main)
add_test(NAME properties COMMAND property_tests)
# Run by hand, it draws a new seed each time.
set_tests_properties(properties PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=2000")
