"""The kind of tensor that a module registers when it is assigned to an attribute."""

from weft._native import Parameter
