# What docs/guarantees.md promises.
foreach(subject IN ITEMS cache files gradients growth interrupts limits saves)
  add_test(NAME guarantees/${subject} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py $<TARGET_FILE:weft>)
  set_tests_properties(guarantees/${subject} PROPERTIES ENVIRONMENT WEFT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel_cache)
endforeach()
