#!/usr/bin/env python3
"""Runs every example in README.md and docs/. Takes the program's path, and then the names of pages if not all are wanted.

The blocks of a page run in order in one new folder, which has `examples/`, `stdlib/` and `build/weft`, with `weft` on the PATH.

    python   runs as a script
    sh       runs in `bash -e`
    pycon    is typed at the prompt, and must give the answers that it shows
    text     after a python or sh block, is that block's output and errors

In what a page shows, `...` stands for any text. Comments on the lines above a block mark it:

    <!-- file: NAME -->       is saved under that name, for a later block to use, and is not run itself
    <!-- ranks: N -->         runs on N ranks
    <!-- continues -->        goes on from the page's previous python block
    <!-- setup: LINE -->      comes after this hidden line
    <!-- fails -->            must exit with a status other than 0
    <!-- not run: REASON -->  is left alone

Any other block fails the test.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
import unittest
from dataclasses import dataclass
from pathlib import Path

WEFT = Path(sys.argv.pop(1)).resolve()
ROOT = Path(__file__).resolve().parent.parent
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if page.stem in (sys.argv[1:] or [page.stem])]
BLOCK = re.compile(r"^((?: *<!--.*-->\n)*) *(```+|~~~+)(.*)\n((?:.*\n)*?) *\2$", re.MULTILINE)
MARKS = {"file", "ranks", "continues", "setup", "fails", "not run"}
# Printed between the parts of a script.
DIVIDER = "~~~~"


@dataclass
class Block:
    line: int
    language: str
    text: str
    marks: dict[str, list[str]]
    shown: str | None = None

    def with_setup(self, text):
        return "".join(line + "\n" for line in self.marks.get("setup", [])) + text


def read_blocks(page):
    blocks = []
    for found in BLOCK.finditer(page):
        marks = {}
        for name, value in re.findall(r"<!-- (.*?)(?:: (.*))? -->", found[1]):
            marks.setdefault(name, []).append(value)
        block = Block(page.count("\n", 0, found.start(2)) + 1, found[3], textwrap.dedent(found[4]), marks)
        last = blocks[-1] if blocks else block
        is_run = last.language in ("python", "sh") and not last.marks.keys() & {"file", "not run"}
        if block.language == "text" and not marks and is_run and last.shown is None:
            last.shown = block.text
        else:
            blocks.append(block)
    return blocks


def check_output(shown, output):
    shown, output = ("\n".join(line.rstrip() for line in text.strip("\n").split("\n")) for text in (shown, output))
    pattern = ".*?".join(map(re.escape, re.split(r"\.\.\.", shown)))
    assert re.fullmatch(pattern, output, re.DOTALL), f"the page shows\n{shown}\nbut it gives\n{output}"


class Reader:
    """Tries the blocks of one page."""

    def __init__(self, folder):
        self.folder = folder
        self.script = ""
        shutil.copytree(ROOT / "examples", folder / "examples")
        (folder / "stdlib").symlink_to(ROOT / "stdlib")
        (folder / "build").mkdir()
        (folder / "build" / "weft").symlink_to(WEFT)

    def execute(self, block, command, typed=""):
        variables = os.environ | {"PATH": f"{self.folder / 'build'}:{os.environ['PATH']}"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(command, input=typed, cwd=self.folder, env=variables, encoding="utf-8", timeout=300, **pipes)
        assert (done.returncode != 0) == ("fails" in block.marks), f"exit status {done.returncode}\n{done.stdout}"
        return done.stdout

    def try_block(self, block, later):
        assert block.marks.keys() <= MARKS, f"an unknown mark among {list(block.marks)}"
        ranks = [word for count in block.marks.get("ranks", []) for word in ("-n", count)]
        if "not run" in block.marks:
            assert block.marks["not run"][0].strip(), "it gives no reason"
        elif "file" in block.marks:
            name = block.marks["file"][0]
            assert any(name in each.text and "not run" not in each.marks for each in later), f"no later block uses {name}"
            (self.folder / name).write_text(block.with_setup(block.text), encoding="utf-8")
        elif block.language == "pycon":
            self.try_transcript(block, ranks)
        else:
            assert block.language in ("python", "sh"), "it is neither run nor marked"
            is_script = block.language == "python"
            output = (
                self.run_script(block, ranks) if is_script else self.execute(block, ["bash", "-ec", block.with_setup(block.text)])
            )
            if block.shown is not None:
                check_output(block.shown, output)

    def run_script(self, block, ranks):
        before = self.script + f"print({DIVIDER!r}, flush=True)\n" if "continues" in block.marks else ""
        self.script = before + block.with_setup(block.text)
        (self.folder / "main.dsl").write_text(self.script, encoding="utf-8")
        return self.execute(block, ["weft", "run", *ranks, "main.dsl"]).rpartition(DIVIDER + "\n")[2]

    def try_transcript(self, block, ranks):
        steps = re.findall(r"^>>> (.*\n(?:\.\.\.(?: .*)?\n)*)((?:(?!>>> ).*\n)*)", block.text, re.MULTILINE)
        assert steps and block.text.startswith(">>> "), "a transcript starts with >>>"
        typed = "".join(re.sub(r"(?m)^\.\.\. ?", "", lines) for lines, _ in steps)
        check_output("".join(answer for _, answer in steps), self.execute(block, ["weft", *ranks], block.with_setup(typed)))


class Manual(unittest.TestCase):
    def reader(self):
        return Reader(Path(self.enterContext(tempfile.TemporaryDirectory())))

    def test_the_examples(self):
        self.assertTrue(PAGES)
        for page in PAGES:
            blocks, reader = read_blocks(page.read_text(encoding="utf-8")), self.reader()
            for index, block in enumerate(blocks):
                with self.subTest(f"{page.relative_to(ROOT)}:{block.line}"):
                    reader.try_block(block, blocks[index + 1 :])

    def test_the_links(self):
        for page in PAGES:
            prose = re.sub(r"`.*?`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
            for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", prose):
                with self.subTest(f"{page.relative_to(ROOT)}: {path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                        self.assertIn(anchor, [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings])

    def test_that_a_wrong_page_fails(self):
        for page in [
            "```\nunmarked\n```",
            "```text\nthe output of nothing\n```",
            "<!-- not run -->\n```c\n```",
            "<!-- file: unused.c -->\n```c\n```",
            "<!-- odd -->\n```sh\n```",
            "<!-- fails -->\n```sh\ntrue\n```",
            "```sh\nfalse\ntrue\n```",
            "```python\nprint(1)\n```\n```text\n2...\n```",
            "```pycon\n>>> 1 + 1\n3\n```",
            "```pycon\n>>> 1 / 0\n```",
        ]:
            with self.assertRaises(AssertionError, msg=page):
                self.reader().try_block(read_blocks(page)[0], [])


unittest.main(argv=sys.argv[:1])
