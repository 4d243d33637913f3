"""Builtins that are written in Weft."""
