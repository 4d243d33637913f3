# The presets `address` and `thread`: see docs/sanitizers.md. Options are given target by target, so what is not instrumented,
# such as the CUDA doubles, is compiled as in a release and comes from the compiler cache.
set(WEFT_SANITIZER "" CACHE STRING "address (with undefined behaviour and leaks), thread, or empty")
if(NOT WEFT_SANITIZER)
  return()
endif()

if(WEFT_SANITIZER STREQUAL address)
  # Both of the checks left out read what lies in front of a function or a table, and the JIT's kernels have nothing there.
  set(sanitizer_options -fsanitize=address,undefined -fno-sanitize=function,vptr)
  set(instrumented weft_lang weft_runtime weft_ir weft_jit weft_frontend)
  set(programs weft lang_tests runtime_tests ir_tests jit_tests property_tests
               fuzz_lexer fuzz_parser fuzz_json fuzz_format fuzz_safetensors)
  if(WEFT_HAS_CUDA)
    list(APPEND programs cuda_tests)
  endif()
elseif(WEFT_SANITIZER STREQUAL thread)
  set(sanitizer_options -fsanitize=thread)
  set(instrumented weft_runtime)
  set(programs weft runtime_tests)
else()
  message(FATAL_ERROR "WEFT_SANITIZER is '${WEFT_SANITIZER}', but must be address, thread or empty")
endif()

# Optimizing instrumented code takes long, so it is kept for the interpreter and the kernels, where the tests spend their time.
foreach(target IN LISTS instrumented)
  target_compile_options(${target} PRIVATE ${sanitizer_options} -O0 -gline-tables-only -D_GLIBCXX_ASSERTIONS)
  if(target MATCHES "lang|runtime")
    target_compile_options(${target} PRIVATE -O1)
  endif()
  target_precompile_headers(${target} PRIVATE <algorithm> <array> <functional> <map> <memory> <mutex> <optional> <ranges> <span>
                            <string> <unordered_map> <variant> <vector> <absl/container/inlined_vector.h> <fmt/format.h>)
  target_link_options(${target} INTERFACE ${sanitizer_options})
endforeach()
foreach(target IN LISTS programs)
  target_compile_options(${target} PRIVATE ${sanitizer_options} -O0 -gline-tables-only -D_GLIBCXX_ASSERTIONS)
  target_sources(${target} PRIVATE tests/sanitizer_settings.cpp)
  target_link_options(${target} PRIVATE LINKER:--wrap=_Znwm)
endforeach()
add_custom_target(sanitized)
add_dependencies(sanitized ${programs})
if(WEFT_HAS_CUDA)
  add_dependencies(sanitized cuda_doubles)
endif()

file(GLOB wide_sources runtime/kernels/pointwise/libmvec_*.cpp)
set_source_files_properties(${wide_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

if(WEFT_SANITIZER STREQUAL address)
  # What the fuzzers explore.
  file(GLOB fuzzed CONFIGURE_DEPENDS lang/syntax/*.cpp lang/bytecode/*.cpp lang/modules/json_*.cpp runtime/safetensors/*.cpp
       lang/builtins/text/format.cpp lang/builtins/text/layout.cpp lang/builtins/text/percent.cpp
       lang/builtins/text/templates.cpp)
  list(APPEND fuzzed ${PROJECT_BINARY_DIR}/generated/scanner.cpp)
  set_property(SOURCE ${fuzzed} APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
  set_source_files_properties(${fuzzed} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
endif()
