# The runtime that `weft build` links into each library: one object file, cut down to what runtime/library/interface.cpp uses,
# which the program carries as data.
add_library(weft_fmt_definitions OBJECT cmake/fmt_definitions.cpp)
set_target_properties(weft_fmt_definitions PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(weft_fmt_definitions PRIVATE -O1 -ffunction-sections -fdata-sections)

# With these options lld 19 drops the tables that exceptions need.
find_program(GNU_LINKER ld.bfd REQUIRED)
set(roots WeftCreate WeftCall WeftSave WeftLoad WeftDestroy WeftError weft_apply_function)
list(TRANSFORM roots PREPEND --undefined=)
# See runtime/library/destructors.cpp.
set(wrapped --wrap=__cxa_atexit --wrap=__cxa_thread_atexit)
set(folder ${PROJECT_BINARY_DIR}/generated)
file(CONFIGURE OUTPUT ${folder}/embedded_runtime.s CONTENT [[
  .section .weft_runtime, "a"
  .globl weft_runtime_object, weft_runtime_object_end
weft_runtime_object:
  .incbin "library_runtime.o"
weft_runtime_object_end:
  .section .note.GNU-stack, "", @progbits
]])
add_custom_command(
  OUTPUT ${folder}/embedded_runtime.o
  COMMAND ${GNU_LINKER} -r --gc-sections ${roots} ${wrapped} -o library_runtime.o
          $<TARGET_OBJECTS:weft_fmt_definitions> $<TARGET_FILE:weft_runtime> ${ABSEIL_THROW_LIBRARY}
  COMMAND ${CMAKE_CXX_COMPILER} -c embedded_runtime.s -o embedded_runtime.o
  DEPENDS weft_runtime weft_fmt_definitions $<TARGET_OBJECTS:weft_fmt_definitions> ${folder}/embedded_runtime.s
  WORKING_DIRECTORY ${folder}
  VERBATIM)
add_library(weft_embedded_runtime STATIC ${folder}/embedded_runtime.o)
set_target_properties(weft_embedded_runtime PROPERTIES LINKER_LANGUAGE CXX)
# Not PUBLIC, or no file of the front end could be compiled until the runtime is built.
target_link_libraries(weft_frontend INTERFACE weft_embedded_runtime)
