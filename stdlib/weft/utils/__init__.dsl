"""Activation checkpointing, and handles for hooks."""

from weft._lacking import missing_names
from weft.utils import checkpoint, hooks

__getattr__ = missing_names("weft.utils")
