find_package(GTest REQUIRED)

# One test program for each folder.
function(weft_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_tests ${sources})
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} GTest::gtest_main)
  add_test(NAME ${folder} COMMAND ${folder}_tests)
endfunction()

weft_tests(lang weft_lang weft_stdlib)
weft_tests(runtime weft_runtime)
weft_tests(ir weft_ir)
weft_tests(jit weft_jit)
