"""One pass over a command line."""

from argparse._actions import ONE_OR_MORE, OPTIONAL, PARSER, REMAINDER, SUPPRESS, ZERO_OR_MORE
from argparse._actions import ArgumentError, ArgumentTypeError, name_of

_ENDLESS = 1 << 40
_COUNTS = {
    None: (1, 1),
    OPTIONAL: (0, 1),
    ZERO_OR_MORE: (0, _ENDLESS),
    ONE_OR_MORE: (1, _ENDLESS),
    REMAINDER: (0, _ENDLESS),
    PARSER: (1, _ENDLESS),
}


def counts_of(action: Action) -> tuple[int, int]:
    """The fewest and the most words that it takes."""
    if action.nargs not in _COUNTS and not isinstance(action.nargs, int):
        raise ValueError("invalid nargs value")
    return _COUNTS.get(action.nargs, (action.nargs, action.nargs))


def _is_negative_number(word: str) -> bool:
    whole, point, fraction = word[1:].partition(".")
    return (whole + fraction).isdecimal() and bool(fraction or not point)


class Reader:
    def __init__(self, parser: ArgumentParser, words: list[str], namespace: Namespace) -> None:
        self._parser, self._words, self._namespace = parser, words, namespace
        self._options = parser._options
        self._waiting = [action for action in parser._actions if not action.option_strings]
        self._separator = words.index("--") if "--" in words else len(words)
        self._at = 0
        self._seen = []
        # Those of `_seen` that were given words, or that take none.
        self._given = []
        self._unknown = []

    def read(self) -> list[str]:
        """Fills the namespace, and returns the words that nothing took."""
        while True:
            self._read_positionals()
            if self._at == len(self._words):
                break
            self._read_option()
        self._finish()
        return self._unknown

    def _is_option(self, index: int) -> bool:
        word = self._words[index]
        if index >= self._separator or not word.startswith("-") or word == "-":
            return False
        if self._meanings(word):
            return True
        numbers_are_options = any([_is_negative_number(name) for name in self._options])
        return " " not in word and (numbers_are_options or not _is_negative_number(word))

    def _meanings(self, word: str) -> list[tuple[str, str | None]]:
        """The options that a word may name, each with the value that is attached to it."""
        name, equals, value = word.partition("=")
        if word in self._options or name in self._options:
            return [(word, None) if word in self._options else (name, value)]
        if word.startswith("--") and not self._parser.allow_abbrev:
            return []
        short = [(word[:2], word[2:])] if word[:2] in self._options else []
        return short + [(each, value if equals else None) for each in self._options if each.startswith(name)]

    def _end_of_values(self) -> int:
        end = self._at
        while end < len(self._words) and not self._is_option(end):
            end += 1
        return end

    def _take(self, end: int) -> list[str]:
        start, self._at = self._at, end
        return [self._words[index] for index in range(start, end) if index != self._separator]

    def _read_positionals(self) -> None:
        """Shares the words before the next option among as many positionals as they can satisfy."""
        start, end = self._at, self._end_of_values()
        words = self._take(end)
        is_last = end == len(self._words)
        served, needed = [], 0
        for action in self._waiting:
            if needed + counts_of(action)[0] > len(words) or not (words or is_last):
                break
            served.append(action)
            needed += counts_of(action)[0]
        for action in served:
            fewest, most = counts_of(action)
            needed -= fewest
            count = min(most, len(words) - needed)
            if action.nargs in (REMAINDER, PARSER):
                self._at = len(self._words)
                words = self._words[start:] if action is served[0] else words + self._words[end:]
                count = len(words)
            elif not words and not is_last and all([each.nargs != REMAINDER for each in served]):
                # Words after the next option may still be meant for it.
                break
            self._waiting.remove(action)
            self._apply(action, words[:count], None)
            del words[:count]
        self._unknown += words

    def _read_option(self) -> None:
        word = self._words[self._at]
        self._at += 1
        meanings = self._meanings(word)
        if len(meanings) > 1:
            names = ", ".join([name for name, _ in meanings])
            raise ArgumentError(None, f"ambiguous option: {word} could match {names}")
        if not meanings:
            self._unknown.append(word)
            return
        name, attached = meanings[0]
        # In `-abc`, each flag is followed by the next option's letter.
        while attached and self._options[name].nargs == 0 and name[1] != "-" and "-" + attached[0] in self._options:
            self._apply(self._options[name], [], name)
            name, attached = "-" + attached[0], attached[1:].removeprefix("=") or None
        self._apply(self._options[name], self._option_values(self._options[name], attached), name)

    def _option_values(self, action: Action, attached: str | None) -> list[str]:
        fewest, most = counts_of(action)
        if attached is not None and most == 0:
            raise ArgumentError(action, f"ignored explicit argument {attached!r}")
        end = len(self._words) if action.nargs == REMAINDER else min(self._end_of_values(), self._separator)
        words = self._take(min(end, self._at + most)) if attached is None else [attached]
        if len(words) < fewest:
            wanted = {None: "one argument", ONE_OR_MORE: "at least one argument", 1: "1 argument"}
            raise ArgumentError(action, "expected " + wanted.get(action.nargs, f"{fewest} arguments"))
        return words

    def _apply(self, action: Action, words: list[str], option: str | None) -> None:
        self._seen.append(action)
        if words or option:
            self._check_rivals(action)
            self._given.append(action)
        if action.nargs == PARSER:
            self._check_choice(action, words[0])
            self._unknown += action.run(self._namespace, words)
            return
        values = self._values(action, words)
        if values is not SUPPRESS:
            action(self._parser, self._namespace, values, option)

    def _values(self, action: Action, words: list[str]) -> object:
        if not words and action.nargs == OPTIONAL:
            value = action.const if action.option_strings else action.default
            return self._convert(action, value) if isinstance(value, str) and value is not SUPPRESS else value
        if not words and action.nargs == ZERO_OR_MORE and not action.option_strings and action.default is not None:
            return action.default
        values = [self._check_choice(action, self._convert(action, word)) for word in words]
        return values[0] if action.nargs in (None, OPTIONAL) else values

    def _convert(self, action: Action, word: str) -> object:
        try:
            return word if action.type is None else action.type(word)
        except ArgumentTypeError as error:
            raise ArgumentError(action, str(error)) from None
        except (TypeError, ValueError):
            kind = getattr(action.type, "__name__", repr(action.type))
            raise ArgumentError(action, f"invalid {kind} value: {word!r}") from None

    def _check_choice(self, action: Action, value: object) -> object:
        if action.choices is not None and value not in action.choices:
            choices = ", ".join([str(choice) for choice in action.choices])
            raise ArgumentError(action, f"invalid choice: {value!r} (choose from {choices})")
        return value

    def _check_rivals(self, action: Action) -> None:
        for group in self._parser._exclusive_groups:
            for rival in group.members if action in group.members else ():
                if rival is not action and rival in self._given:
                    raise ArgumentError(action, f"not allowed with argument {name_of(rival)}")

    def _finish(self) -> None:
        unseen = [action for action in self._parser._actions if action not in self._seen]
        for action in unseen:
            # A default that is text is converted only now, so that it may be invalid where it is not used.
            if isinstance(action.default, str) and getattr(self._namespace, action.dest, None) is action.default:
                setattr(self._namespace, action.dest, self._convert(action, action.default))
        missing = [name_of(action) for action in unseen if action.required]
        if missing:
            raise ArgumentError(None, "the following arguments are required: " + ", ".join(missing))
        for group in self._parser._exclusive_groups:
            if group.required and not any([action in self._given for action in group.members]):
                names = " ".join([name_of(action) for action in group.members])
                raise ArgumentError(None, f"one of the arguments {names} is required")
