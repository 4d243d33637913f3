# Everything here runs without a GPU, on the doubles that README.md describes.
if(NOT WEFT_HAS_CUDA)
  return()
endif()

set(doubles_folder ${CMAKE_CURRENT_BINARY_DIR}/lib)
include_directories(SYSTEM ${CUDA_INCLUDE_DIRS})
add_subdirectory(doubles/ptx)

# The double in doubles/<folder>, under the file name of the real library.
function(weft_double folder name version)
  file(GLOB sources CONFIGURE_DEPENDS doubles/${folder}/*.cpp)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/doubles/exports.map)
  add_library(${folder}_double SHARED ${sources})
  set_target_properties(${folder}_double PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version} LINK_DEPENDS ${exports}
                                                    LIBRARY_OUTPUT_DIRECTORY ${doubles_folder} BUILD_RPATH_USE_ORIGIN ON)
  target_link_options(${folder}_double PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined)
  target_link_libraries(${folder}_double PRIVATE weft::fmt Threads::Threads ${ARGN})
  add_dependencies(cuda_doubles ${folder}_double)
endfunction()

add_custom_target(cuda_doubles)
weft_double(driver cuda 1 weft_ptx)
weft_double(blas cublasLt 13 driver_double)
weft_double(nccl nccl 2 driver_double)
set_source_files_properties(doubles/blas/product.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-mf16c")

# A test, with the label `cuda`, whose programs find the doubles. The arguments are its command.
function(weft_cuda_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS cuda ENVIRONMENT
                       "LD_LIBRARY_PATH=${doubles_folder};WEFT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel_cache")
endfunction()

add_subdirectory(doubles/tests)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(cuda_tests ${unit_sources} ../runtime/kernels/arrays.cpp)
target_compile_options(cuda_tests PRIVATE -O0)
target_compile_definitions(cuda_tests PRIVATE WEFT_KERNEL_CACHE="${PROJECT_BINARY_DIR}/kernel_cache")
target_link_libraries(cuda_tests PRIVATE weft_jit GTest::gtest)
set_target_properties(cuda_tests PROPERTIES BUILD_RPATH ${doubles_folder})
add_dependencies(cuda_tests cuda_doubles)
weft_cuda_test(cuda/unit cuda_tests)
# Each block is then an allocation of its own, so a kernel that strays by one byte is caught.
weft_cuda_test(cuda/unit_exact_bounds ${CMAKE_COMMAND} -E env WEFT_CUDA_CACHING=0 $<TARGET_FILE:cuda_tests> --gtest_filter=Gpu*)

weft_cuda_test(cuda/runtime ${CMAKE_CURRENT_SOURCE_DIR}/runtime_test.py $<TARGET_FILE:weft>)
weft_cuda_test(cuda/nccl ${PROJECT_SOURCE_DIR}/tests/ranks/nccl_test.py $<TARGET_FILE:weft>)
weft_cuda_test(cuda/bundle ${PROJECT_SOURCE_DIR}/tests/bundle_test.py $<TARGET_FILE:weft> ${doubles_folder})
weft_cuda_test(cuda/prompt ${CMAKE_COMMAND} -E env WEFT_TEST_DEVICE=cuda ${PROJECT_SOURCE_DIR}/tests/prompt/pipe_test.py
               $<TARGET_FILE:weft> Ranks)
weft_cuda_test(cuda/benchmarks ${CMAKE_CURRENT_SOURCE_DIR}/benchmarks_test.py $<TARGET_FILE:weft>)
weft_cuda_test(cuda/jit ${CMAKE_COMMAND} -E env WEFT_TEST_DEVICE=cuda WEFT_CUDA_CACHING=0 $<TARGET_FILE:jit_tests>)

set(check ${PROJECT_SOURCE_DIR}/scripts/check --weft $<TARGET_FILE:weft> "--flags=--device cuda" --timeout 900)
weft_cuda_test(cuda/cases ${check} ${CMAKE_CURRENT_SOURCE_DIR}/cases)
weft_cuda_test(cuda/shared_gpu ${CMAKE_COMMAND} -E env CUDA_VISIBLE_DEVICES=0 ${check}
               ${PROJECT_SOURCE_DIR}/tests/conformance/collectives)
weft_cuda_test(cuda/stalls ${CMAKE_COMMAND} -E env WEFT_DOUBLE_STALLS=1 ${check} ${PROJECT_SOURCE_DIR}/tests/conformance/faults
               ${PROJECT_SOURCE_DIR}/tests/conformance/collectives/any_order.dsl)
foreach(architecture IN ITEMS 80 90)
  set(on_architecture ${CMAKE_COMMAND} -E env WEFT_DOUBLE_ARCHITECTURE=${architecture})
  foreach(subject IN ITEMS tensor autograd nn compile collectives parallel faults)
    # One of the two passes over a single rank's cases has exact bounds.
    set(bounds)
    if(architecture EQUAL 80 AND subject MATCHES "tensor|autograd|nn|compile")
      set(bounds WEFT_CUDA_CACHING=0)
    endif()
    weft_cuda_test(cuda/sm_${architecture}/${subject} ${on_architecture} ${bounds} ${check}
                   ${PROJECT_SOURCE_DIR}/tests/conformance/${subject})
  endforeach()
endforeach()
