foreach(subject IN ITEMS report files page)
  add_test(NAME explain/${subject} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py $<TARGET_FILE:weft>)
  set_tests_properties(explain/${subject} PROPERTIES ENVIRONMENT PYTHONDONTWRITEBYTECODE=1)
endforeach()

if(WEFT_HAS_CUDA)
  add_test(NAME explain/cuda COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cuda_test.py $<TARGET_FILE:weft>)
  set_tests_properties(explain/cuda PROPERTIES LABELS cuda ENVIRONMENT
                       "PYTHONDONTWRITEBYTECODE=1;LD_LIBRARY_PATH=$<TARGET_FILE_DIR:driver_double>")
endif()
