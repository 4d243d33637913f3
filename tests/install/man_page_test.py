#!/usr/bin/env python3
"""The man page, and the manual's page on the command line, say what --help says. Takes the program's path."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

WEFT = sys.argv.pop(1)
DOCS = Path(__file__).resolve().parents[2] / "docs"
PAGE = (DOCS / "weft.1").read_text().replace("\\-", "-")


def help_of(*command):
    return subprocess.run([WEFT, *command, "--help"], check=True, capture_output=True, text=True).stdout


def rows_of(help_text):
    return dict(re.findall(r"^  (\S+(?: \S+)?)  +(.*)", help_text, re.MULTILINE))


def entries_of(text):
    return dict(re.findall(r"^\.TP\n\.B (.*)\n(.*)\.$", text, re.MULTILINE))


class ManPage(unittest.TestCase):
    def setUp(self):
        self.general, *self.parts = PAGE[PAGE.index(".SH COMMANDS") : PAGE.index(".SH EXIT")].split(".SS ")
        self.commands = [name for name in rows_of(help_of()) if not name.startswith("-")]
        self.assertIn("run", self.commands)

    def test_the_commands(self):
        self.assertEqual(entries_of(self.general), rows_of(help_of()))

    def test_each_command(self):
        for command in self.commands:
            text = help_of(command)
            self.assertIn(re.search("Usage: (.*\n)", text)[1], re.sub(r"\\f[BR]", "", PAGE))
            own = "".join(part for part in self.parts if command in part.partition("\n")[0].split(", "))
            self.assertEqual(entries_of(own) | {"-h,--help": "Show this help"}, rows_of(text))

    def test_the_manual_has_every_option(self):
        manual = (DOCS / "command_line.md").read_text().replace("\\|", "|")
        for command in self.commands:
            self.assertIn(f"`weft {command}", manual)
            for option in rows_of(help_of(command)).keys() - {"-h,--help"}:
                self.assertIn(f"`{option}`", manual)


unittest.main()
