"""The usage line and the help page."""

import _os
from argparse._actions import ONE_OR_MORE, OPTIONAL, PARSER, REMAINDER, SUPPRESS, ZERO_OR_MORE


def _terminal_width() -> int:
    setting = _os.getenv("COLUMNS") or ""
    if setting.isdecimal() and int(setting) > 0:
        return int(setting)
    return (_os.isatty(1) and _os.terminal_size(1)[0]) or 80


def _pack(words: Iterable[str], width: int) -> list[str]:
    """Fills lines in turn. A word that is too long gets a line of its own."""
    lines = []
    for word in words:
        if lines and len(lines[-1]) + 1 + len(word) <= width:
            lines[-1] += " " + word
        else:
            lines.append(word)
    return lines


class HelpFormatter:
    def __init__(
        self, prog: str, indent_increment: int = 2, max_help_position: int = 24, width: int | None = None
    ) -> None:
        self._prog = prog
        self._step = indent_increment
        self._width = width or _terminal_width() - 2
        self._last_column = min(max_help_position, max(self._width - 20, 2 * indent_increment))

    def usage(self, parser: ArgumentParser) -> str:
        if parser.usage is not None:
            return "" if parser.usage == SUPPRESS else f"usage: {parser.usage % {'prog': self._prog}}\n"
        start = "usage: " + self._prog
        options, positionals = self.usage_parts(parser, True), self.usage_parts(parser, False)
        line = " ".join([start, *options, *positionals])
        if len(line) <= self._width:
            return line + "\n"
        is_short = len(start) <= 0.75 * self._width
        margin = len(start) + 1 if is_short else len("usage: ")
        lines = _pack(options, self._width - margin) + _pack(positionals, self._width - margin)
        joint = "\n" + " " * margin
        return start + (" " if is_short else joint) + joint.join(lines) + "\n"

    def usage_parts(self, parser: ArgumentParser, options: bool) -> list[str]:
        parts = []
        for action in _visible(parser._actions):
            if bool(action.option_strings) != options:
                continue
            groups = [group for group in parser._exclusive_groups if action in group.members]
            members = _visible(groups[0].members) if groups else [action]
            if action is members[0]:
                text = " | ".join([self._spelling(member) for member in members])
                if not (groups[0].required if groups else action.required or not options):
                    text = f"[{text}]"
                parts.append(f"({text})" if len(members) > 1 and groups[0].required else text)
        return parts

    def page(self, parser: ArgumentParser) -> str:
        rows = [row for action in parser._actions for row in self._rows(action)]
        column = min(max([len(label) for label, _ in rows], default=0) + 2, self._last_column)
        blocks = [self.usage(parser), self._paragraph(parser.description, "")]
        for section in parser._sections:
            entries = "".join([self._entry(*row, column) for action in section.members for row in self._rows(action)])
            introduction = self._paragraph(section.description, " " * self._step)
            body = "\n".join([part for part in (introduction, entries) if part])
            blocks.append(f"{section.title}:\n{body}" if body and section.title else body)
        blocks.append(self._paragraph(parser.epilog, ""))
        return "\n".join([block for block in blocks if block])

    def _spelling(self, action: Action) -> str:
        if not action.option_strings:
            return self._placeholders(action)
        return action.format_usage() if action.nargs == 0 else f"{action.format_usage()} {self._placeholders(action)}"

    def _metavars(self, action: Action) -> tuple[str, ...]:
        if action.metavar is not None:
            return action.metavar if isinstance(action.metavar, tuple) else (action.metavar,)
        if action.choices is not None:
            return ("{" + ",".join([str(choice) for choice in action.choices]) + "}",)
        return (action.dest.upper() if action.option_strings else action.dest,)

    def _placeholders(self, action: Action) -> str:
        names = self._metavars(action)
        if isinstance(action.nargs, int):
            return " ".join(names if len(names) > 1 else names * action.nargs)
        forms = {None: "{}", OPTIONAL: "[{}]", ZERO_OR_MORE: "[{} ...]", ONE_OR_MORE: "{} [{} ...]", PARSER: "{} ..."}
        return "..." if action.nargs == REMAINDER else forms[action.nargs].format(names[0], names[-1])

    def _rows(self, action: Action, depth: int = 1) -> list[tuple[str, str]]:
        """An indented label and its explanation, for the action and for any commands under it."""
        if action.help == SUPPRESS:
            return []
        values = "" if action.nargs == 0 else " " + self._placeholders(action)
        label = ", ".join([name + values for name in action.option_strings]) or self._metavars(action)[0]
        rows = [(" " * (self._step * depth) + label, self._explanation(action) if action.help else "")]
        return rows + [row for command in getattr(action, "listed", ()) for row in self._rows(command, depth + 1)]

    def _explanation(self, action: Action) -> str:
        facts = {name: getattr(value, "__name__", value) for name, value in vars(action).items()}
        if action.choices is not None:
            facts["choices"] = ", ".join([str(choice) for choice in action.choices])
        return self._get_help_string(action) % (facts | {"prog": self._prog})

    def _entry(self, label: str, explanation: str, column: int) -> str:
        lines = [" " * column + line for line in self._split_lines(explanation, max(self._width - column, 11))]
        if lines and len(label) + 2 <= column:
            return "\n".join([label + lines[0][len(label) :], *lines[1:]]) + "\n"
        return "\n".join([label, *lines]) + "\n"

    def _paragraph(self, text: str | None, indent: str) -> str:
        if not text:
            return ""
        if "%(prog)" in text:
            text %= {"prog": self._prog}
        return self._fill_text(text, max(self._width - len(indent), 11), indent).strip("\n") + "\n"

    # Subclasses override these three.

    def _get_help_string(self, action: Action) -> str:
        return action.help

    def _split_lines(self, text: str, width: int) -> list[str]:
        return _pack(text.split(), width)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return "\n".join([indent + line for line in _pack(text.split(), width)])


def _visible(actions: list[Action]) -> list[Action]:
    return [action for action in actions if action.help != SUPPRESS]


class RawDescriptionHelpFormatter(HelpFormatter):
    """Keeps the line breaks of descriptions."""

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return "\n".join([indent + line for line in text.splitlines()])


class RawTextHelpFormatter(RawDescriptionHelpFormatter):
    """Keeps all line breaks."""

    def _split_lines(self, text: str, width: int) -> list[str]:
        return text.splitlines()


class ArgumentDefaultsHelpFormatter(HelpFormatter):
    """Adds each default to its help."""

    def _get_help_string(self, action: Action) -> str:
        can_default = action.option_strings or action.nargs in (OPTIONAL, ZERO_OR_MORE)
        is_new = can_default and action.default is not SUPPRESS and "%(default)" not in action.help
        return action.help + " (default: %(default)s)" if is_new else action.help
