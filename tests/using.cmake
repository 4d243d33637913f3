# Tests of the prompt, of the packages and of the manual.
add_test(NAME prompt_on_terminal COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/prompt/terminal_test.py $<TARGET_FILE:weft>)
add_test(NAME prompt_on_pipe COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/prompt/pipe_test.py $<TARGET_FILE:weft>)
add_test(NAME packages COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/packages_test.py ${PROJECT_BINARY_DIR})
add_test(NAME man_page COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/man_page_test.py $<TARGET_FILE:weft>)
add_test(NAME manual COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual_test.py $<TARGET_FILE:weft>)
