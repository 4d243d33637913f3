# libedit and what it needs, for the prompt. They are linked statically, so that they cost `weft run` nothing.
foreach(name edit tinfo bsd md)
  find_library(${name}_LIBRARY NAMES lib${name}.a ${name} REQUIRED)
  target_link_libraries(weft_frontend PUBLIC ${${name}_LIBRARY})
endforeach()
