find_package(GTest REQUIRED)

# One test program for each folder.
function(weft_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_tests ${sources})
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_compile_definitions(${folder}_tests PRIVATE WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} GTest::gtest_main)
  add_test(NAME ${folder} COMMAND ${folder}_tests)
endfunction()

weft_tests(lang weft_lang weft_stdlib)
weft_tests(runtime weft_runtime)
weft_tests(ir weft_ir)
weft_tests(jit weft_jit)
add_test(NAME jit_avx2 COMMAND jit_tests)
set_tests_properties(jit jit_avx2 PROPERTIES ENVIRONMENT WEFT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel_cache)
set_property(TEST jit_avx2 APPEND PROPERTY ENVIRONMENT WEFT_VECTORS=avx2)

add_executable(layers_test layers_test.cpp)
target_compile_options(layers_test PRIVATE -O0)
target_compile_definitions(layers_test PRIVATE WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(layers_test PRIVATE GTest::gtest_main)
add_test(NAME layers COMMAND layers_test)

add_test(NAME command COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/command_test.py $<TARGET_FILE:weft>)
include(using.cmake)
add_test(NAME ranks COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/ranks/ranks_test.py $<TARGET_FILE:weft>)
add_test(NAME two_hosts COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/ranks/on_two_hosts 3 $<TARGET_FILE:weft>
                                ${CMAKE_CURRENT_SOURCE_DIR}/ranks/across_hosts.dsl)
set_tests_properties(two_hosts PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
add_test(NAME checkpoint COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/ranks/checkpoint_test.py $<TARGET_FILE:weft>)
add_test(NAME train_moe COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/train_moe_test.py $<TARGET_FILE:weft>)

add_subdirectory(cuda)

add_subdirectory(explain)
add_subdirectory(fuzzers)
add_subdirectory(properties)
add_subdirectory(export)
include(generator/generator.cmake)

add_subdirectory(guarantees)

# One test for each folder of conformance/ that holds cases.
file(GLOB subjects RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS conformance/*)
foreach(subject IN LISTS subjects)
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${subject})
    add_test(NAME ${subject} COMMAND ${PROJECT_SOURCE_DIR}/scripts/check --weft $<TARGET_FILE:weft>
                                     ${CMAKE_CURRENT_SOURCE_DIR}/${subject})
  endif()
endforeach()
# One case bounds its resident memory, which AddressSanitizer's usual 256 MiB of freed blocks would fill.
set_tests_properties(conformance/parallel PROPERTIES ENVIRONMENT_MODIFICATION ASAN_OPTIONS=string_append::quarantine_size_mb=16)
