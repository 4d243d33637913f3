#!/usr/bin/env python3
"""Whatever befalls the kernel cache, results stay the same. Takes the program's path."""

import resource
import shutil
import unittest

from scripting import AS_ORDINARY_USER, ScriptTest

# Each size has a kernel of its own.
SCRIPT = """
import sys, weft
for n in range(int(sys.argv[1]), int(sys.argv[2])):
    assert weft.compile(lambda x: (x * 2 + 1).sum(), dynamic=False)(weft.arange(n)).item() == n * n
    weft.compiler.reset()
"""


class Cache(ScriptTest):
    def setUp(self):
        super().setUp()
        self.variables["WEFT_CACHE_DIR"] = str(self.folder)
        self.cache = self.folder / "kernels-1"

    def kernels(self):
        return {path: path.read_bytes() for path in self.cache.iterdir() if path.name != "growth"}

    def test_it_is_private_and_reused(self):
        self.run_script(SCRIPT, 10, 14)
        first = {path: path.stat().st_ino for path in self.kernels()}
        self.run_script(SCRIPT, 10, 14)
        self.assertEqual((len(first), first), (4, {path: path.stat().st_ino for path in self.kernels()}))
        self.assertEqual({path.stat().st_mode & 0o077 for path in [self.cache, *self.cache.iterdir()]}, {0})

    def test_damage_is_mended(self):
        self.run_script(SCRIPT, 10, 16)
        whole = self.kernels()
        damages = [
            lambda data: b"",
            lambda data: data[:-1],
            lambda data: bytes(len(data)),
            lambda data: data[:200] + bytes([data[200] ^ 1]) + data[201:],
            lambda data: data.replace(b"weft-kernel 1", b"weft-kernel 2"),
            lambda data: next(iter(whole.values())),
        ]
        for (path, data), damage in zip(whole.items(), damages, strict=True):
            path.write_bytes(damage(data))
        self.run_script(SCRIPT, 10, 16)
        self.assertEqual(self.kernels(), whole)

    def test_another_cpu_has_other_keys(self):
        with open("/proc/cpuinfo") as file:
            if "avx512dq" not in file.read():
                self.skipTest("this CPU has one vector level")
        self.run_script(SCRIPT, 10, 12)
        self.variables["WEFT_VECTORS"] = "avx2"
        self.run_script(SCRIPT, 10, 12)
        self.assertEqual(len(self.kernels()), 4)

    def test_read_only_or_full(self):
        self.run_script(SCRIPT, 10, 12)
        before = self.kernels()
        self.run_script(SCRIPT, 10, 14, limits={resource.RLIMIT_FSIZE: 100})
        self.cache.chmod(0o500)
        self.run_script(SCRIPT, 10, 14, wrapper=AS_ORDINARY_USER)
        self.assertEqual(self.kernels(), before)

    def test_shared_while_it_evicts_and_is_deleted(self):
        self.variables["WEFT_CACHE_LIMIT_MB"] = "1"
        self.run_script(SCRIPT, 10, 11)
        for number in range(20):
            (self.cache / f"old{number}").write_bytes(bytes(100_000))
        for child in [self.start(SCRIPT, 10, 50) for _ in range(3)]:
            self.finish(child)
        self.assertLess(sum(map(len, self.kernels().values())), 1 << 20)
        self.assertEqual(sum(data.startswith(b"weft-kernel") for data in self.kernels().values()), 40)
        child = self.start(SCRIPT, 45, 60)
        while child.poll() is None:
            shutil.rmtree(self.cache, ignore_errors=True)
        self.finish(child)

    def test_the_limit(self):
        self.variables["WEFT_CACHE_LIMIT_MB"] = "0"
        self.run_script(SCRIPT, 10, 11)
        self.assertEqual(self.names_in(), [])
        self.variables["WEFT_CACHE_LIMIT_MB"] = "2G"
        self.assertIn("WEFT_CACHE_LIMIT_MB must be a whole number", self.run_script(SCRIPT, 10, 11, status=1))


unittest.main()
