"""The builtin `help`."""

import builtins
import sys
from inspect import getdoc, ismethod, signature

from _help import language, tensors

_MODULE = type(sys)


def show(*subjects: object) -> None:
    if not subjects:
        print("help(x) shows the signature, documentation and members of a function, a class or a module.")
    summaries = _gather_summaries()
    for subject in subjects:
        subject = subject if _has_name(subject) else type(subject)
        print(_heading(_name_of(subject), subject))
        for line in _documentation(subject, summaries).splitlines():
            print(f"    {line}".rstrip())
        if isinstance(subject, (_MODULE, type)):
            _list_members(subject, summaries)


def _has_name(subject: object) -> bool:
    if isinstance(subject, property):
        return hasattr(subject.fget, "__name__")
    return isinstance(subject, _MODULE) or (callable(subject) and hasattr(subject, "__name__"))


def _name_of(subject: object) -> str:
    """A method may be a private function that its class holds under a public name."""
    name = subject.fget.__name__ if isinstance(subject, property) else subject.__name__
    if not name.startswith("_") or "weft" not in sys.modules:
        return name
    members = vars(sys.modules["weft"].Tensor).items()
    return next((public for public, member in members if member is _unbound(subject) and not public.startswith("_")), name)


def _unbound(subject: object) -> object:
    return subject.__func__ if ismethod(subject) else subject


def _heading(name: str, subject: object) -> str:
    return f"{name}{signature(subject)}" if callable(subject) else name


def _documentation(subject: object, summaries: dict[int, str]) -> str:
    return getdoc(subject) or summaries.get(id(_unbound(subject)), "")


def _list_members(subject: object, summaries: dict[int, str]) -> None:
    print()
    for name in dir(subject):
        if not name.startswith("_"):
            member = getattr(subject, name)
            print("    " + _heading(name, member))
            summary = _documentation(member, summaries) if callable(member) or isinstance(member, property) else ""
            if summary:
                print("        " + summary.splitlines()[0])


def _gather_summaries() -> dict[int, str]:
    """By the id of what each describes. Native functions carry no text, so that a script does not pay for any."""
    tables = [(language.BUILTINS, [builtins])]
    weft = sys.modules.get("weft")
    if weft is not None:
        tables += [(tensors.OPS, [weft, weft.Tensor]), (tensors.OPS + tensors.LAYERS, [weft.nn.functional, weft.nn])]
        tables += [(tensors.MODULE, [weft.nn.Module]), (tensors.DISTRIBUTED, [weft.distributed])]
    summaries = {}
    for table, owners in tables:
        for row in table.splitlines():
            names, _, text = row.partition(": ")
            for name, owner in [(name, owner) for name in names.split() for owner in owners]:
                for spelling, ending in [(name, ""), (name + "_", " Works in place.")]:
                    if hasattr(owner, spelling):
                        summaries.setdefault(id(getattr(owner, spelling)), text + ending)
    return summaries
