# What `cmake --install` copies. The program is complete by itself, and looks for none of the rest.
include(GNUInstallDirs)

# The name of the shared fmt changes with each release, so an unpacked program must not need it.
target_sources(weft PRIVATE cmake/fmt_definitions.cpp)

install(TARGETS weft)
install(FILES docs/weft.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC PATTERN weft.1 EXCLUDE)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/weft
        FILES_MATCHING REGEX "\\.(dsl|c|py|md)$" PATTERN __pycache__ EXCLUDE)
# For reading, and as the text that the examples learn from.
install(DIRECTORY stdlib DESTINATION ${CMAKE_INSTALL_DATADIR}/weft FILES_MATCHING PATTERN *.dsl)
