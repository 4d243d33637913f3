"""The builtin `help`."""

import sys
from inspect import getdoc, signature

_MODULE = type(sys)


def show(*subjects: object) -> None:
    if not subjects:
        print("help(x) shows the signature, documentation and members of a function, a class or a module.")
    for subject in subjects:
        is_module = isinstance(subject, _MODULE)
        subject = subject if is_module or hasattr(subject, "__name__") else type(subject)
        print(_heading(subject.__name__, subject))
        for line in (getdoc(subject) or "").splitlines():
            print(f"    {line}".rstrip())
        if is_module or isinstance(subject, type):
            _list_members(subject)


def _heading(name: str, subject: object) -> str:
    return f"{name}{signature(subject)}" if callable(subject) else name


def _list_members(subject: object) -> None:
    print()
    for name in dir(subject):
        if not name.startswith("_"):
            member = getattr(subject, name)
            print("    " + _heading(name, member))
            summary = getdoc(member) if callable(member) or isinstance(member, property) else None
            if summary:
                print("        " + summary.splitlines()[0])
