"""Branches, loops, calls, handlers and graph breaks."""

from dataclasses import replace

from generator.writing.builder import Builder, Op, require
from generator.writing.program import Statement
from generator.writing.values import Value


def condition(b: Builder) -> str:
    x = b.pick(lambda v: v.is_exact)
    on_state = ["flag", "k > 1", "rate < 1", "cell % 2", "counter % 2", "box.label == 'a'", "'extra' in table", "len(items) > 2"]
    on_state += ["box.option is None", "hasattr(box, 'extra')", "layer.training", "weft.is_grad_enabled()"]
    on_tensor = [f"{x}.numel() > 8", f"{x}.numel() % 2", f"{x}.requires_grad", "x is y"]
    if not b.style.is_portable and not b.style.ranks:
        on_tensor.append(f"{x}.is_contiguous()")
    return b.choose(*b.choose(on_state, on_state, on_tensor, [f"{x}.sum() > 0", f"({x} > 1).any()", f"{b.number()} > 1"]))


class Join:
    """A variable that blocks may assign, so that what they compute is used after them."""

    def __init__(self, b: Builder) -> None:
        self.b = b
        start = b.pick()
        self.value = replace(start, name=b.name())
        b.emit(f"{self.value} = {start}", defines=[self.value.name])

    def block(self, *first: Statement) -> tuple[Statement, ...]:
        b, old = self.b, self.value
        with b.block() as body:
            known = {value.name for value in b.values}
            b.fill(b.choose(1, 2, 3))
            new = b.pick(lambda v: (v.dtype, v.shape) == (old.dtype, old.shape))
            b.emit(f"{old} = {new}")
            for value in b.values:
                if value.name not in known | b.used and value.place == "plain":
                    b.output(value.name)
        tracked, writable = old.may_need_grad or new.may_need_grad, old.is_writable and new.is_writable
        self.value = replace(old, memories=old.memories + new.memories, may_need_grad=tracked, is_writable=writable)
        return (*first, *body)

    def close(self, statement: Statement) -> None:
        self.b.add(statement)
        self.b.values.append(self.value)


def branch(b: Builder) -> None:
    join, test = Join(b), condition(b)
    join.close(Statement(f"if {test}:", join.block(), Statement("else:", join.block()) if b.maybe() else None))


def loop(b: Builder) -> None:
    x = b.pick(lambda v: v.is_number)
    total, turn = b.define_like(f"{x}.clone()", x), b.name()
    b.values.pop()
    with b.block() as body:
        b.fill(b.choose(1, 2), b.pure_ops)
        term = b.pick(lambda v: (v.dtype, v.shape) == (x.dtype, x.shape))
        b.emit(b.choose(f"{total} = {total} + {term}", f"{total} += {term}", f"{total} = {term} - {total}"))
        if b.maybe(0.3):
            interrupt(b)
        if b.maybe(0.2):
            b.add(Statement(f"if {condition(b)}:", (Statement(b.choose("break", "continue")),)))
    total.memories[0].span = b.checked(x.dtype, x.shape, x.span + term.span.summed(6))
    turns = b.choose("range(2)", "range(k)", "items", "table", "count_to(k)", "enumerate(items)")
    b.add(Statement(f"for {turn} in {turns}:", tuple(body), defines=(turn,)))
    b.values.append(replace(total, may_need_grad=x.may_need_grad or term.may_need_grad))


def define_function(b: Builder, x: Value, ops: dict[Op, float]) -> tuple[str, Value, Value]:
    """Its name, its argument and its result."""
    name = b.name()
    with b.block() as body:
        b.values.append(b.values.pop(b.values.index(x)))
        b.fill(b.choose(1, 2, 3), ops)
        result = b.values[-1]
        require(result.place == "plain")
        b.emit(f"return {result}")
    require(not any("counter +=" in line or "cell =" in line for statement in body for line in statement.lines()))
    b.add(Statement(f"def {name}({x}):", tuple(body), defines=(name,)))
    return name, x, result


def call(b: Builder) -> None:
    name, x, result = define_function(b, b.pick(), b.ops)
    forms = ["{}({})", "call_disabled({}, {})", "call_compiled({}, {})", "list(map({}, [{}]))[0]", "next({}(t) for t in [{}])"]
    b.bind(b.choose(*forms).format(name, x), replace(result, name=b.name()))


def interrupt(b: Builder) -> None:
    x = b.pick(lambda v: v.is_exact)
    forms = ["weft.graph_break()", "weft.graph_break()", f"say('k is', k, {b.number()} + 0)", "out.append(next(box.ticks))"]
    b.emit(
        b.choose(*forms, f"say(f'{{({x} > 0).sum().item():03d}}', box.label)", f"out.append(items[({x} > 0).sum().item() % 2])")
    )


def failure(b: Builder) -> Statement:
    """A statement that raises in some calls."""
    x = b.pick(lambda v: v.is_exact)
    return b.choose(
        Statement(f"if {condition(b)}:", (Statement("raise ValueError(f'k is {k}')"),)),
        Statement(f"weft._check(({x} > 0).sum().item() % 3 > 0)"),
        Statement(f"out.append(6 // (({x} > 0).sum().item() % 3))"),
        Statement(f"out.append(weft.arange(3)[({x} > 0).sum().reshape(1) % 4])"),
        Statement(f"out.append(6 // (({x} > 0).sum() % 3))"),
        Statement("out.append(u[i])"),
        Statement("out.append(table['extra'])"),
        Statement("out.append(items[k])"),
    )


def handler(b: Builder) -> None:
    require(not b.style.ranks)
    join = Join(b)
    body = list(join.block())
    body.insert(b.chance.randint(0, len(body)), failure(b))
    caught = Statement("note_error(out, error)")
    last = Statement("finally:", (Statement("box.count += 1"),)) if b.maybe(0.3) else None
    recovery = Statement("except Exception as error:", join.block(caught) if b.maybe(0.3) else (caught,), last)
    join.close(Statement("try:", tuple(body), recovery))


def fail(b: Builder) -> None:
    require(not b.style.ranks)
    b.add(failure(b))


OPS: dict[Op, float] = {branch: 3, loop: 1.5, call: 1.5, interrupt: 2.5, handler: 2, fail: 0.3}
