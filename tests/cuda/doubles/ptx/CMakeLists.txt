file(GLOB sources CONFIGURE_DEPENDS *.cpp decoding/*.cpp execution/*.cpp instructions/*.cpp)
add_library(weft_ptx STATIC ${sources})
target_link_libraries(weft_ptx PRIVATE weft::fmt)
set_target_properties(weft_ptx PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
# A register is read as whichever type an instruction names, and each instruction rounds by itself.
target_compile_options(weft_ptx PRIVATE -O2 -mavx2 -mfma -mf16c -mbmi -fno-strict-aliasing -ffp-contract=off -fno-math-errno)
# Products of tensor cores' inputs are exact in a float, so contracting them changes nothing.
set_source_files_properties(instructions/matrices.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

file(GLOB test_sources CONFIGURE_DEPENDS tests/*.cpp)
find_library(NVRTC_LIBRARY nvrtc HINTS ${nvrtc_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib REQUIRED)
add_executable(ptx_tests ${test_sources})
target_compile_options(ptx_tests PRIVATE -O0)
target_include_directories(ptx_tests SYSTEM PRIVATE ${nvrtc_INCLUDE_DIR})
target_link_libraries(ptx_tests PRIVATE weft_ptx ${NVRTC_LIBRARY} GTest::gtest_main)
add_test(NAME ptx COMMAND ptx_tests)
set_tests_properties(ptx PROPERTIES LABELS cuda)
