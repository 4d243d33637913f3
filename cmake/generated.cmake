# Sources that the build writes: lexers, and folders of text as data.
find_program(RE2C re2c REQUIRED)

function(weft_generate_lexers target folder)
  file(GLOB_RECURSE grammars CONFIGURE_DEPENDS ${folder}/*.re)
  foreach(grammar IN LISTS grammars)
    cmake_path(GET grammar STEM name)
    set(output ${PROJECT_BINARY_DIR}/generated/${name}.cpp)
    add_custom_command(
      OUTPUT ${output}
      COMMAND ${RE2C} -W --no-debug-info --no-generation-date -o ${output} ${grammar}
      DEPENDS ${grammar}
      VERBATIM)
    target_sources(${target} PRIVATE ${output})
  endforeach()
endfunction()

# A library whose `function`, declared in `header`, lists the folder's files of one extension, each as a `type` of path and text.
function(weft_embed target folder extension header type function)
  set(root ${PROJECT_SOURCE_DIR}/${folder})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${root}/*.${extension})
  set(output ${PROJECT_BINARY_DIR}/generated/${target}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${root} -DEXTENSION=${extension} -DHEADER=${header} -DTYPE=${type} -DFUNCTION=${function}
            -DOUTPUT=${output} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    VERBATIM)
  add_library(${target} STATIC ${output})
  target_compile_options(${target} PRIVATE -O0)
endfunction()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
