# Tests of the prompt, of the packages and of the manual.
add_test(NAME prompt_on_terminal COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/prompt/terminal_test.py $<TARGET_FILE:weft>)
add_test(NAME prompt_on_pipe COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/prompt/pipe_test.py $<TARGET_FILE:weft>)
