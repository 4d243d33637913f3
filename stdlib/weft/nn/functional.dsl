"""Layers and losses as functions. All of them are native."""

from weft._functional import *

from weft._lacking import missing_names

__getattr__ = missing_names("weft.nn.functional")
