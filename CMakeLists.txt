cmake_minimum_required(VERSION 3.25)
project(weft VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Werror -Wno-missing-designated-field-initializers)
include_directories(${PROJECT_SOURCE_DIR})

include(cmake/dependencies.cmake)
include(cmake/cuda.cmake)
include(cmake/generated.cmake)

# One library for each folder. tests/layers_test.cpp keeps includes to the same arrows.
function(weft_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "/cuda/${unused_cuda_folder}/")
  add_library(weft_${folder} STATIC ${sources})
  target_link_libraries(weft_${folder} PUBLIC ${ARGN})
endfunction()

weft_library(lang weft::fmt weft::utf8proc weft::abseil)
weft_library(runtime weft::fmt weft::abseil Threads::Threads m ${CMAKE_DL_LIBS})
weft_library(ir weft_runtime)
weft_library(jit weft_ir weft::llvm weft_device_code)
weft_library(frontend weft_lang weft_jit weft_stdlib weft_report_page)
# Clang 19 otherwise merges the handlers' jumps into a few, which the processor predicts less well.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 19.1)
  set_source_files_properties(lang/vm/interpreter.cpp PROPERTIES
                              COMPILE_OPTIONS "-mllvm=-tail-dup-pred-size=1000;-mllvm=-tail-dup-succ-size=1000")
endif()
set_source_files_properties(runtime/kernels/pointwise/libmvec_avx2.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
set_source_files_properties(runtime/kernels/pointwise/libmvec_avx512.cpp PROPERTIES COMPILE_OPTIONS "-mavx512f;-mavx512dq")
file(GLOB collective_sources CONFIGURE_DEPENDS runtime/collectives/*.cpp)
set_source_files_properties(${collective_sources} PROPERTIES COMPILE_OPTIONS "-isystem;${OPEN_MPI_INCLUDE_DIR}")
weft_use_cuda_headers(runtime/cuda/toolkit jit/cuda/toolkit)
# Built libraries link the runtime, and keep only what they use of it.
set_target_properties(weft_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_compile_options(weft_runtime PRIVATE -ffunction-sections -fdata-sections)
weft_generate_lexers(weft_lang lang)
weft_embed(weft_stdlib stdlib dsl stdlib/embedded.h weft::lang::EmbeddedFile weft::standard_library)
weft_embed(weft_report_page frontend/explain/page * frontend/explain/output/reports.h weft::explain::PageFile
           weft::explain::page_files)
weft_embed(weft_device_code runtime/cuda/device * jit/cuda/device_code.h weft::jit::DeviceFile weft::jit::device_files)
target_compile_definitions(weft_frontend PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
include(cmake/library.cmake)

include(cmake/prompt.cmake)

add_executable(weft frontend/command/main.cpp)
target_link_libraries(weft PRIVATE weft::allocator weft_frontend)
include(cmake/install.cmake)

add_subdirectory(bench/kernels)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()

include(cmake/sanitizers.cmake)
