"""Prints what each of many small expressions gives, for the cases that need no tensors."""


def outcome(fn, with_text=False):
    try:
        return repr(fn())
    except Exception as error:
        return type(error).__name__ + (f": {error}" if with_text else "")


def show(label, *cases):
    """One line, with only the class of each error."""
    print(label, *[outcome(case) for case in cases], sep=" | ")


def explain(*cases):
    """A line for each case, with the text of its error."""
    for case in cases:
        print(outcome(case, True))
