# Random programs on fixed seeds, for about a minute in all. scripts/fuzz runs more: see docs/fuzzing.md.
set(fuzz ${PROJECT_SOURCE_DIR}/scripts/fuzz --weft $<TARGET_FILE:weft> --keep ${PROJECT_BINARY_DIR}/fuzz)
add_test(NAME random_programs COMMAND ${fuzz} --programs 700 --batch 100 --require-coverage)
add_test(NAME random_programs_on_ranks COMMAND ${fuzz} --programs 45 --batch 15 --ranks 2 3 4)
add_test(NAME planted_faults_fit COMMAND ${PROJECT_SOURCE_DIR}/scripts/plant_faults --check)
