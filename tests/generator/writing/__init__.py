"""Turns a seed into a program."""
