"""Kinds of container, for `isinstance` and for annotations. They cannot be bases."""

from typing import Callable, Collection, Container, Generator, Hashable, Iterable, Iterator
from typing import Mapping, MutableMapping, MutableSequence, Sequence, Set, Sized
