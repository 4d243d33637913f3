"""Command lines: declare the arguments, and get their values, the help and the complaints."""

import sys
from argparse._actions import NAMED, ONE_OR_MORE, OPTIONAL, REMAINDER, SUPPRESS, ZERO_OR_MORE
from argparse._actions import Action, ArgumentError, ArgumentTypeError, BooleanOptionalAction, Commands, Namespace
from argparse._formatting import ArgumentDefaultsHelpFormatter, HelpFormatter
from argparse._formatting import RawDescriptionHelpFormatter, RawTextHelpFormatter
from argparse._parsing import Reader, counts_of


class _Section:
    """Arguments that share a heading in the help."""

    def __init__(self, parser: ArgumentParser, title: str | None, description: str | None) -> None:
        self._parser, self.title, self.description = parser, title, description
        self.members = []

    def add_argument(self, *names: str, **options: object) -> Action:
        return self._parser._add(self._parser._make_action(names, options), self)

    def add_mutually_exclusive_group(self, *, required: bool = False) -> _ExclusiveGroup:
        return _ExclusiveGroup(self._parser, self, required)


class _ExclusiveGroup:
    """Arguments of which at most one may be given."""

    def __init__(self, parser: ArgumentParser, owner: ArgumentParser | _Section, required: bool) -> None:
        self._owner, self.required = owner, required
        self.members = []
        parser._exclusive_groups.append(self)

    def add_argument(self, *names: str, **options: object) -> Action:
        action = self._owner.add_argument(*names, **options)
        if action.required:
            raise ValueError("mutually exclusive arguments must be optional")
        self.members.append(action)
        return action


class ArgumentParser:
    def __init__(
        self,
        prog: str | None = None,
        usage: str | None = None,
        description: str | None = None,
        epilog: str | None = None,
        parents: Sequence[ArgumentParser] = (),
        formatter_class: Callable[..., HelpFormatter] = HelpFormatter,
        *,
        argument_default: object = None,
        add_help: bool = True,
        allow_abbrev: bool = True,
        exit_on_error: bool = True,
    ) -> None:
        self.prog = sys.argv[0].rpartition("/")[2] if prog is None else prog
        self.usage, self.description, self.epilog, self.formatter_class = usage, description, epilog, formatter_class
        self.argument_default, self.allow_abbrev, self.exit_on_error = argument_default, allow_abbrev, exit_on_error
        self._actions, self._options, self._defaults, self._exclusive_groups = [], {}, {}, []
        self._sections = [_Section(self, "positional arguments", None), _Section(self, "options", None)]
        if add_help:
            self.add_argument("-h", "--help", action="help", default=SUPPRESS, help="show this help message and exit")
        for parent in parents:
            self._inherit(parent)

    def _inherit(self, parent: ArgumentParser) -> None:
        extra = [self.add_argument_group(section.title, section.description) for section in parent._sections[2:]]
        for action in parent._actions:
            homes = zip(self._sections[:2] + extra, parent._sections)
            self._add(action, [mine for mine, theirs in homes if action in theirs.members][0])
        self._exclusive_groups += parent._exclusive_groups
        self._defaults.update(parent._defaults)

    def add_argument(self, *names: str, **options: object) -> Action:
        """Takes one positional's name, or an option's spellings."""
        return self._add(self._make_action(names, options), None)

    def _make_action(self, names: tuple[str, ...], options: dict) -> Action:
        if not names or (len(names) == 1 and not names[0].startswith("-")):
            options = _as_positional(names, options)
        else:
            options = _as_option(names, options)
        if options["dest"] in self._defaults or self.argument_default is not None:
            options.setdefault("default", self._defaults.get(options["dest"], self.argument_default))
        if options.get("type") is not None and not callable(options["type"]):
            raise ValueError(f"{options['type']!r} is not callable")
        kind = options.pop("action", None)
        maker, presets = NAMED.get(kind, (kind, {}))
        if not callable(maker):
            raise ValueError(f'unknown action "{kind}"')
        action = maker(**(presets | options))
        counts_of(action)
        return action

    def _add(self, action: Action, section: _Section | None) -> Action:
        taken = [name for name in action.option_strings if name in self._options]
        if taken:
            raise ArgumentError(action, f"conflicting option string{'s' * (len(taken) > 1)}: {', '.join(taken)}")
        self._options.update(dict.fromkeys(action.option_strings, action))
        self._actions.append(action)
        (section or self._sections[bool(action.option_strings)]).members.append(action)
        return action

    def add_argument_group(self, title: str | None = None, description: str | None = None) -> _Section:
        self._sections.append(_Section(self, title, description))
        return self._sections[-1]

    def add_mutually_exclusive_group(self, *, required: bool = False) -> _ExclusiveGroup:
        return _ExclusiveGroup(self, self, required)

    def add_subparsers(
        self, *, title: str | None = None, description: str | None = None, dest: str = SUPPRESS, **options: object
    ) -> Commands:
        section = self.add_argument_group(title or "subcommands", description) if title or description else None
        prog = " ".join([self.prog, *self._formatter().usage_parts(self, False)])
        return self._add(Commands(self, prog, dest, **options), section)

    def set_defaults(self, **defaults: object) -> None:
        self._defaults.update(defaults)
        for action in self._actions:
            action.default = defaults.get(action.dest, action.default)

    def get_default(self, dest: str) -> object:
        found = [action.default for action in self._actions if action.dest == dest and action.default is not None]
        return found[0] if found else self._defaults.get(dest)

    def parse_known_args(
        self, args: Iterable[str] | None = None, namespace: object = None
    ) -> tuple[Namespace, list[str]]:
        """Returns the values, and the words that no argument took."""
        namespace = Namespace() if namespace is None else namespace
        for name, default in [(action.dest, action.default) for action in self._actions] + [*self._defaults.items()]:
            if name != SUPPRESS and default is not SUPPRESS and not hasattr(namespace, name):
                setattr(namespace, name, default)
        try:
            return namespace, Reader(self, sys.argv[1:] if args is None else list(args), namespace).read()
        except ArgumentError as error:
            self._reject(error)

    def parse_args(self, args: Iterable[str] | None = None, namespace: object = None) -> Namespace:
        namespace, unknown = self.parse_known_args(args, namespace)
        if unknown:
            self._reject(ArgumentError(None, "unrecognized arguments: " + " ".join(unknown)))
        return namespace

    def _reject(self, error: ArgumentError) -> NoReturn:
        if not self.exit_on_error:
            raise error
        self.error(str(error))

    def _formatter(self) -> HelpFormatter:
        return self.formatter_class(prog=self.prog)

    def format_usage(self) -> str:
        return self._formatter().usage(self)

    def format_help(self) -> str:
        return self._formatter().page(self)

    def print_usage(self, file: IO | None = None) -> None:
        print(self.format_usage(), end="", file=file)

    def print_help(self, file: IO | None = None) -> None:
        print(self.format_help(), end="", file=file)

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        sys.stderr.write(message or "")
        sys.exit(status)

    def error(self, message: str) -> NoReturn:
        """Explains a wrong call on standard error, and exits with status 2."""
        self.print_usage(sys.stderr)
        self.exit(2, f"{self.prog}: error: {message}\n")


def _as_positional(names: tuple[str, ...], options: dict) -> dict:
    if names and "dest" in options:
        raise ValueError("dest supplied twice for positional argument")
    if "required" in options:
        raise TypeError("'required' is an invalid argument for positionals")
    required = options.get("nargs") not in (OPTIONAL, ZERO_OR_MORE, REMAINDER)
    return options | {"option_strings": [], "dest": names[0] if names else options["dest"], "required": required}


def _as_option(names: tuple[str, ...], options: dict) -> dict:
    for name in names:
        if not name.startswith("-"):
            raise ValueError(f"invalid option string {name!r}: must start with a character '-'")
    main = ([name for name in names if name.startswith("--")] or names)[0]
    return options | {"option_strings": list(names), "dest": options.get("dest") or main.lstrip("-").replace("-", "_")}
