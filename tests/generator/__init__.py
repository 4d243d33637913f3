"""Writes random programs, runs each in two ways, and shrinks those that differ. See docs/fuzzing.md."""
