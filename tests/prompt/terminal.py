"""A program on a pseudo-terminal, for tests that type at it. Every wait is for output, or for a process to end."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time
from pathlib import Path

# Only a hang takes this long.
PATIENCE = 60
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z@]|[\r\a]")


def paste(text):
    return "\x1b[200~" + text.replace("\n", "\r") + "\x1b[201~"


def is_alive(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_until_gone(processes):
    deadline = time.monotonic() + PATIENCE
    while any(map(is_alive, processes)):
        assert time.monotonic() < deadline, f"some of {processes} are still there"
        time.sleep(0.01)


class Terminal:
    def __init__(self, command, folder, variables):
        self.master, self.slave = os.openpty()
        self.resize(200)
        self.first_mode = termios.tcgetattr(self.slave)
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env=variables,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.slave),
        )
        self.received = b""
        self.position = 0

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)

    def resize(self, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))

    def send(self, keys):
        os.write(self.master, keys if isinstance(keys, bytes) else keys.encode())

    def expect(self, pattern):
        """Returns the text from the previous match to the end of this one, without escape sequences."""
        deadline = time.monotonic() + PATIENCE
        while True:
            text = ESCAPES.sub("", self.received.decode(errors="replace"))[self.position :]
            if found := re.search(pattern, text):
                self.position += found.end()
                return text[: found.end()]
            is_readable = select.select([self.master], [], [], max(deadline - time.monotonic(), 0))[0]
            assert is_readable, f"no {pattern!r} in {text!r}"
            self.received += os.read(self.master, 65536)

    def enter(self, keys, prompt=">>> "):
        """Types one line. Returns what comes between it and the next prompt."""
        self.send(keys + (b"\r" if isinstance(keys, bytes) else "\r"))
        self.expect("\n")
        return self.until(prompt)

    def until(self, prompt=">>> "):
        return self.expect(re.escape(prompt)).removesuffix(prompt)

    def enter_block(self, *lines):
        for line in lines:
            assert self.enter(line, "... ") == ""
        return self.enter("")

    def exit_status(self):
        status = self.process.wait(PATIENCE)
        assert termios.tcgetattr(self.slave) == self.first_mode, "the terminal was not put back"
        return status
