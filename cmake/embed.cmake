# Writes OUTPUT, a C++ file that holds files from under ROOT. See weft_embed in generated.cmake.
file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/*.${EXTENSION})
set(text "#include \"${HEADER}\"\n\nusing namespace std::string_view_literals;\nstatic constexpr ${TYPE} kFiles[] = {\n")
foreach(file IN LISTS files)
  file(READ ${ROOT}/${file} contents)
  string(APPEND text "{\"${file}\"sv, R\"weft_source(${contents})weft_source\"sv},\n")
endforeach()
string(APPEND text "};\nstd::span<const ${TYPE}> ${FUNCTION}() { return kFiles; }\n")
file(WRITE ${OUTPUT} "${text}")
