set(library_folders HINTS ${CUDA_INCLUDE_DIRS} PATH_SUFFIXES ../lib64 ../lib ../lib64/stubs ../lib/stubs)
foreach(library IN ITEMS cuda cublasLt nccl nvrtc)
  find_library(REAL_${library} ${library} ${library_folders} REQUIRED)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(double_tests ${sources})
target_compile_options(double_tests PRIVATE -O0)
target_link_libraries(double_tests PRIVATE driver_double blas_double nccl_double ${REAL_nvrtc} GTest::gtest)
weft_cuda_test(cuda/doubles double_tests)

add_test(NAME cuda/real_libraries COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/real_libraries_test.py ${doubles_folder} ${REAL_cuda}
                                          ${REAL_cublasLt} ${REAL_nccl})
set_tests_properties(cuda/real_libraries PROPERTIES LABELS cuda)
