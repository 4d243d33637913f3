foreach(subject IN ITEMS report files page)
  add_test(NAME explain/${subject} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py $<TARGET_FILE:weft>)
  set_tests_properties(explain/${subject} PROPERTIES ENVIRONMENT PYTHONDONTWRITEBYTECODE=1)
endforeach()
