# Libraries are linked statically where Debian allows it, because each shared one adds to the start-up time.
find_package(Threads REQUIRED)

add_library(weft::fmt INTERFACE IMPORTED)
find_package(fmt REQUIRED)
target_link_libraries(weft::fmt INTERFACE fmt::fmt)

add_library(weft::utf8proc INTERFACE IMPORTED)
find_library(UTF8PROC_LIBRARY NAMES libutf8proc.a utf8proc REQUIRED)
target_link_libraries(weft::utf8proc INTERFACE ${UTF8PROC_LIBRARY})

add_library(weft::abseil INTERFACE IMPORTED)
find_library(ABSEIL_THROW_LIBRARY NAMES libabsl_throw_delegate.a absl_throw_delegate REQUIRED)
target_link_libraries(weft::abseil INTERFACE ${ABSEIL_THROW_LIBRARY})

# Tracing and compiling make many small objects, and take 30% less time with jemalloc than with glibc's allocator. It serves the
# program alone: built libraries use their host's, and sanitizers bring their own.
add_library(weft::allocator INTERFACE IMPORTED)
if(NOT WEFT_SANITIZER)
  find_library(JEMALLOC_LIBRARY NAMES libjemalloc_pic.a jemalloc REQUIRED)
  target_link_libraries(weft::allocator INTERFACE ${JEMALLOC_LIBRARY} m Threads::Threads)
endif()

# Only Open MPI's header is needed to build: the library is loaded under a launcher.
find_path(OPEN_MPI_INCLUDE_DIR mpi.h PATH_SUFFIXES openmpi openmpi-x86_64 REQUIRED)

find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19/lib/cmake/llvm)
llvm_map_components_to_libnames(llvm_libraries OrcJIT Passes X86CodeGen X86AsmParser)
add_library(weft::llvm INTERFACE IMPORTED)
target_include_directories(weft::llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(weft::llvm INTERFACE ${llvm_libraries})

add_link_options(LINKER:--as-needed LINKER:--gc-sections)
