"""What an argument does when it is met."""

SUPPRESS = "==SUPPRESS=="
OPTIONAL, ZERO_OR_MORE, ONE_OR_MORE, REMAINDER = "?", "*", "+", "..."
# A command's name, and all that follows it.
PARSER = "A..."


class ArgumentTypeError(Exception):
    """A `type` function raises this to word its own complaint."""


class ArgumentError(Exception):
    def __init__(self, argument: Action | None, message: str) -> None:
        self.message = message
        self.argument_name = argument and name_of(argument)
        super().__init__(f"argument {self.argument_name}: {message}" if self.argument_name else message)


def name_of(action: Action) -> str:
    if action.option_strings:
        return "/".join(action.option_strings)
    if action.metavar is None and action.dest == SUPPRESS:
        return "{" + ",".join(action.choices) + "}"
    return action.dest if action.metavar is None else str(action.metavar)


class Namespace:
    """Holds the parsed arguments as attributes."""

    def __init__(self, **values: object) -> None:
        self.__dict__.update(values)

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if isinstance(other, Namespace) else NotImplemented

    def __contains__(self, name: str) -> bool:
        return name in vars(self)

    def __repr__(self) -> str:
        parts = [f"{name}={value!r}" for name, value in vars(self).items() if name.isidentifier()]
        odd = {name: value for name, value in vars(self).items() if not name.isidentifier()}
        return f"{type(self).__name__}({', '.join(parts + ([f'**{odd}'] if odd else []))})"


class Action:
    """One argument. A subclass defines `__call__(parser, namespace, values, option_string)`."""

    def __init__(
        self,
        option_strings: list[str],
        dest: str,
        nargs: int | str | None = None,
        const: object = None,
        default: object = None,
        type: Callable[[str], object] | None = None,
        choices: Container | None = None,
        required: bool = False,
        help: str | None = None,
        metavar: str | tuple[str, ...] | None = None,
    ) -> None:
        self.option_strings, self.dest, self.nargs = option_strings, dest, nargs
        self.const, self.default, self.type, self.choices = const, default, type, choices
        self.required, self.help, self.metavar = required, help, metavar

    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, values: object, option_string: str | None = None
    ) -> None:
        setattr(namespace, self.dest, self._result(getattr(namespace, self.dest, None), values, option_string))

    def _result(self, previous: object, values: object, option: str | None) -> object:
        raise NotImplementedError(f"{type(self).__name__} must define __call__")

    def format_usage(self) -> str:
        return self.option_strings[0]


class _Store(Action):
    def __init__(self, option_strings: list[str], dest: str, **options: object) -> None:
        super().__init__(option_strings, dest, **options)
        if self.nargs == 0:
            raise ValueError("nargs must not be 0; use an action such as store_true")
        if self.const is not None and self.nargs != OPTIONAL:
            raise ValueError("nargs must be '?' to supply const")

    def _result(self, previous: object, values: object, option: str | None) -> object:
        return values


class _Append(_Store):
    def _result(self, previous: list | None, values: object, option: str | None) -> list:
        return [*(previous or ()), values]


class _Extend(_Store):
    def _result(self, previous: list | None, values: Iterable, option: str | None) -> list:
        return [*(previous or ()), *values]


class _Flag(Action):
    """An option that takes no value."""

    def __init__(self, option_strings: list[str], dest: str, **options: object) -> None:
        for name in ("nargs", "type", "choices"):
            if name in options:
                raise TypeError(f"{option_strings[0]} takes no value, so it cannot have '{name}'")
        super().__init__(option_strings, dest, 0, **options)

    def _result(self, previous: object, values: list, option: str) -> object:
        return self.const


class _AppendConstant(_Flag):
    def _result(self, previous: list | None, values: list, option: str) -> list:
        return [*(previous or ()), self.const]


class _Count(_Flag):
    def _result(self, previous: int | None, values: list, option: str) -> int:
        return (previous or 0) + 1


class BooleanOptionalAction(_Flag):
    """Offers `--name` and `--no-name`."""

    def __init__(self, option_strings: list[str], dest: str, **options: object) -> None:
        self._negations = {name: "--no-" + name[2:] for name in option_strings if name.startswith("--")}
        both = [each for name in option_strings for each in (name, self._negations.get(name)) if each]
        super().__init__(both, dest, **options)

    def _result(self, previous: object, values: list, option: str) -> bool:
        return option not in self._negations.values()

    def format_usage(self) -> str:
        return " | ".join(self.option_strings)


class _Report(_Flag):
    """Prints the version, or else the help, and ends the program."""

    def __init__(self, option_strings: list[str], dest: str, version: str | None = None, **options: object) -> None:
        super().__init__(option_strings, SUPPRESS, **({"default": SUPPRESS} | options))
        self.version = version

    def __call__(self, parser: ArgumentParser, namespace: Namespace, values: list, option: str | None = None) -> None:
        parser.print_help() if self.version is None else print(self.version.replace("%(prog)s", parser.prog))
        parser.exit()


class Commands(Action):
    """What `add_subparsers` returns."""

    def __init__(self, parser: ArgumentParser, prog: str, dest: str, **options: object) -> None:
        super().__init__([], dest, PARSER, choices={}, **options)
        self._parser_class = type(parser)
        self._prog = prog
        # One stand-in for each command that has a line in the help.
        self.listed = []

    def add_parser(self, name: str, *, aliases: Sequence[str] = (), **options: object) -> ArgumentParser:
        if "help" in options:
            shown = f"{name} ({', '.join(aliases)})" if aliases else name
            self.listed.append(Action([], name, help=options.pop("help"), metavar=shown))
        parser = self._parser_class(**({"prog": f"{self._prog} {name}"} | options))
        for spelling in (name, *aliases):
            if self.choices.setdefault(spelling, parser) is not parser:
                raise ArgumentError(self, f"conflicting subparser: {spelling}")
        return parser

    def run(self, namespace: Namespace, words: list[str]) -> list[str]:
        """Returns the words that the command does not know."""
        if self.dest != SUPPRESS:
            setattr(namespace, self.dest, words[0])
        found, unknown = self.choices[words[0]].parse_known_args(words[1:])
        for name, value in vars(found).items():
            setattr(namespace, name, value)
        return unknown


# Each named action's class, and the options that it has unless it is given others.
NAMED = {
    None: (_Store, {}),
    "store": (_Store, {}),
    "store_const": (_Flag, {}),
    "store_true": (_Flag, {"const": True, "default": False}),
    "store_false": (_Flag, {"const": False, "default": True}),
    "append": (_Append, {}),
    "append_const": (_AppendConstant, {}),
    "extend": (_Extend, {}),
    "count": (_Count, {}),
    "help": (_Report, {}),
    "version": (_Report, {"help": "show program's version number and exit"}),
}
