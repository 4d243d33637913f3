"""The rules by their ops' names."""

# Each takes a Call in which some operand is not replicated. It also serves the op's in-place twin.
RULES = {}
# Each takes the op and its arguments as they came.
DIRECT_RULES = {}


def rule(names: str, table: dict = RULES) -> Callable[[Callable], Callable]:
    def register(fn: Callable) -> Callable:
        table.update({name: fn for name in names.split()})
        return fn

    return register


def direct_rule(names: str) -> Callable[[Callable], Callable]:
    return rule(names, DIRECT_RULES)
