"""Takes statements, calls and settings out of a program for as long as it still shows its difference."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from generator.writing.program import VARIABLE, Program, Statement

Edit = Callable[[Program], Program]
Rewrite = Callable[[Statement], tuple[Statement, ...]]
# Which of these programs show the difference. They come in batches, since a process may be slow to start.
Judge = Callable[[list[Program]], list[bool]]


def rewritten(body: tuple[Statement, ...], text: str, rewrite: Rewrite) -> tuple[Statement, ...]:
    def inside(statement: Statement) -> Statement:
        inner = None if statement.body is None else rewritten(statement.body, text, rewrite)
        return replace(statement, body=inner, then=statement.then and inside(statement.then))

    return tuple(new for old in body for new in (rewrite(old) if old.text == text else [inside(old)]))


def without_orphans(body: tuple[Statement, ...], known: set[str]) -> tuple[Statement, ...]:
    """Drops the statements that use a variable which is gone."""

    def inside(statement: Statement) -> Statement:
        inner = None if statement.body is None else without_orphans(statement.body, known)
        return replace(statement, body=inner, then=statement.then and inside(statement.then))

    kept = []
    for statement in body:
        if set(VARIABLE.findall(statement.text)) <= known | set(statement.defines):
            known.update(statement.defines)
            kept.append(inside(statement))
    return tuple(kept)


def statement_edit(text: str, rewrite: Rewrite) -> Edit:
    return lambda program: replace(program, body=without_orphans(rewritten(program.body, text, rewrite), set()))


def statement_edits(program: Program) -> Iterator[Edit]:
    for statement in reversed([inner for outer in program.body for inner in outer.walk()]):
        if not statement.text.startswith(("else", "except", "finally", "return")):
            yield statement_edit(statement.text, lambda old: ())
        if statement.simpler:
            yield statement_edit(statement.text, lambda old: (Statement(old.simpler or old.text, defines=old.defines),))
        if statement.text.startswith(("if ", "with ", "try")):
            yield statement_edit(statement.text, lambda old: old.body or ())


def merge_call(at: int) -> Edit:
    """The next call takes over its changes."""

    def edit(program: Program) -> Program:
        calls = program.calls
        merged = (calls[at] | calls[at + 1],) if at + 1 < len(calls) else ()
        return replace(program, calls=(*calls[:at], *merged, *calls[at + 2 :]) or calls) if at < len(calls) else program

    return edit


def drop_setting(key: str) -> Edit:
    def edit(program: Program) -> Program:
        stays = key in ("n", "m", "c", "x_dtype", "z_dtype", "z_shape")
        calls = [{k: v for k, v in call.items() if k != key or (stays and at == 0)} for at, call in enumerate(program.calls)]
        return replace(program, calls=tuple(calls))

    return edit


def edits_of(program: Program) -> Iterator[Edit]:
    yield from map(merge_call, reversed(range(len(program.calls))))
    yield from statement_edits(program)
    yield from map(drop_setting, sorted({key for call in program.calls for key in call}))
    yield lambda program: replace(program, options={})


def shrink(program: Program, judge: Judge, batch: int = 1) -> Program:
    """Tries `batch` edits at a time, each alone. Those that keep the difference are then tried on top of each other."""
    while True:
        start, edits = program, list(edits_of(program))
        for first in range(0, len(edits), batch):
            tried = [edit for edit in edits[first : first + batch] if edit(program) != program]
            good = [edit for edit, differs in zip(tried, judge([edit(program) for edit in tried])) if differs]
            steps: list[Program] = []
            for edit in good:
                steps.append(edit(steps[-1] if steps else program))
            if steps:
                program = [steps[0], *(step for step, differs in zip(steps[1:], judge(steps[1:])) if differs)][-1]
        if program == start:
            return program
