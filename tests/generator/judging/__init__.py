"""Runs programs, and compares, counts and shrinks them."""
