# Only the toolkit's headers are needed to build: its libraries are loaded on first use. Without the headers, or with
# -DWEFT_CUDA=OFF, each folder cuda/no_toolkit takes the place of its cuda/toolkit, and the program runs on the CPU only.
option(WEFT_CUDA "Build the CUDA back end where the toolkit is found" ON)

set(WEFT_HAS_CUDA ${WEFT_CUDA})
foreach(header IN ITEMS cuda nvrtc cublasLt nccl)
  find_path(${header}_INCLUDE_DIR ${header}.h HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
  if(${header}_INCLUDE_DIR)
    list(APPEND CUDA_INCLUDE_DIRS ${${header}_INCLUDE_DIR})
  elseif(WEFT_CUDA)
    message(STATUS "${header}.h is missing, so Weft will run on the CPU only. Set CUDA_HOME to say where the toolkit is.")
    set(WEFT_HAS_CUDA OFF)
  endif()
endforeach()
list(REMOVE_DUPLICATES CUDA_INCLUDE_DIRS)

if(WEFT_HAS_CUDA)
  set(unused_cuda_folder no_toolkit)
else()
  set(unused_cuda_folder toolkit)
endif()

function(weft_use_cuda_headers)
  list(TRANSFORM CUDA_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE options)
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "${options}")
  endforeach()
endfunction()
