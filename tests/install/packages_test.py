#!/usr/bin/env python3
"""Makes both packages, and uses each as it would be installed, without root. Takes the build folder."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(sys.argv.pop(1)).resolve()
ROOT = Path(__file__).resolve().parents[2]


def run(*command, **settings):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=600, **settings).stdout


class Packages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="weft packages ")))
        run(ROOT / "scripts/package", "--build", BUILD, "--out", cls.folder, "--level", "0")
        (cls.package,), (cls.archive,) = cls.folder.glob("*.deb"), cls.folder.glob("*.tar.xz")

    def check_installed(self, prefix, licence):
        program, documents = prefix / "bin/weft", prefix / "share/doc/weft"
        self.assertEqual(run(program, input="import weft\nweft.ones(2) * 3", cwd="/"), "tensor([3., 3.])\n")
        run(ROOT / "tests/install/train_elsewhere", prefix)
        self.assertNotRegex(run("readelf", "--sections", "--dynamic", program), "symtab|debug_info|RPATH|RUNPATH|libfmt|libedit")
        self.assertIn("The Weft authors", (documents / licence).read_text())
        self.assertLessEqual({"llvm-19", "libedit", "libabsl", "libcli11", "Apache-2.0"}, set(os.listdir(documents / "notices")))
        self.assertEqual({*os.listdir(documents / "docs"), "weft.1"}, set(os.listdir(ROOT / "docs")))
        self.assertTrue(any(prefix.glob("share/man/man1/weft.1*")))

    def test_the_debian_package(self):
        top = self.folder / "system"
        run("dpkg-deb", "--raw-extract", self.package, top)
        self.check_installed(top / "usr", "copyright")
        run("md5sum", "--check", "--quiet", "DEBIAN/md5sums", cwd=top)
        version, depends = (run("dpkg-deb", "--field", self.package, name) for name in ("Version", "Depends"))
        self.assertEqual(run(top / "usr/bin/weft", "--version"), "weft " + version)
        needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", top / "usr/bin/weft"))
        named = [part.split()[0] for part in depends.split(",")]
        provided = {os.path.basename(path) for path in run("dpkg-query", "--listfiles", *named).splitlines()}
        self.assertLessEqual({*needed, "mpirun.openmpi"}, provided)

    def test_the_archive(self):
        run("tar", "--extract", "--file", self.archive, cwd=self.folder)
        prefix = (self.folder / self.archive.name.removesuffix(".tar.xz")).rename(self.folder / "moved")
        self.check_installed(prefix, "LICENSE")


unittest.main()
