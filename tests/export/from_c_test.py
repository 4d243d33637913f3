#!/usr/bin/env python3
"""Uses the library of examples/embed from C and Python, once its script and the program that built it are gone."""

import re
import shutil
import sys
import unittest

from harness import EXAMPLE, HERE, WEFT, Case

STEPS = "60"
STRICT = ("-Wall", "-Wextra", "-Werror")


class FromC(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        tools = cls.folder / "tools"
        tools.mkdir()
        for path in (WEFT, EXAMPLE / "model.dsl"):
            shutil.copy(path, tools)
        cache = str(tools / "cache")
        cls.expected = cls.succeed("tools/weft", "run", "tools/model.dsl", STEPS, WEFT_CACHE_DIR=cache)
        cls.succeed("tools/weft", "build", "tools/model.dsl", "-o", "libmodel.so", WEFT_CACHE_DIR=cache)
        shutil.rmtree(tools)
        cls.succeed("cc", *STRICT, EXAMPLE / "train.c", "-I.", "-L.", "-lmodel", "-lm", "-Wl,-rpath,$ORIGIN", "-o", "train")

    def test_c_gets_the_losses_of_weft_run_and_python_loads_its_state(self):
        lines = self.succeed("./train", STEPS, "state").splitlines()
        losses, expected = [[float(line.split()[-1]) for line in text] for text in (lines, self.expected.splitlines())]
        self.assertEqual(len(losses), int(STEPS))
        self.assertLess(losses[-1], losses[0] / 2)
        for loss, wanted in zip(losses, expected, strict=True):
            self.assertAlmostEqual(loss, wanted, delta=1e-4)
        self.succeed("./train", "0", "untrained")
        errors = []
        for state in ("untrained", "state"):
            answers = re.findall(
                r"gives (\S+), and should give (\S+)",
                self.succeed(sys.executable, EXAMPLE / "predict.py", "./libmodel.so", state),
            )
            errors.append(sum(abs(float(found) - float(right)) for found, right in answers))
        self.assertLess(errors[1], errors[0])

    def test_it_exports_only_its_own_symbols_and_needs_only_the_systems_libraries(self):
        symbols = {line.split()[-1] for line in self.succeed("nm", "-D", "--defined-only", "libmodel.so").splitlines()}
        self.assertEqual(symbols, {f"model_{name}" for name in ("create", "step", "predict", "save", "load", "destroy", "error")})
        needed = set(re.findall(r"^\s*lib([\w+]+)\.so", self.succeed("ldd", "./libmodel.so"), re.MULTILINE))
        self.assertIn("c", needed)
        self.assertLessEqual(needed, {"c", "m", "mvec", "stdc++", "gcc_s"})

    def test_the_header_compiles_alone_and_beside_dlpacks(self):
        own, dlpack = '#include "model.h"\n', "#include <dlpack/dlpack.h>\n"
        # As on a machine that lacks DLPack's header.
        (self.folder / "bare.h").write_text((self.folder / "model.h").read_text().replace("<dlpack/", "<absent/"))
        bare = '#include "bare.h"\n'
        use = "typedef char layout[sizeof(DLManagedTensor) == 64 && kDLFloat == 2 ? 1 : -1];\n"
        for includes in (own, own + own, own + dlpack, dlpack + own, bare, bare + dlpack):
            (self.folder / "use").write_text(includes + use)
            for language, standard in (("c", "c89"), ("c", "c17"), ("c++", "c++11")):
                if standard != "c89" or includes == bare:
                    self.succeed("cc", *STRICT, "-pedantic", f"-std={standard}", "-fsyntax-only", "-x", language, "use")

    def test_models_in_threads_and_in_two_libraries(self):
        shutil.copy(self.folder / "libmodel.so", self.folder / "libcopy.so")
        self.succeed("cc", *STRICT, HERE / "threads.c", "-I.", "-pthread", "-o", "threads")
        self.assertEqual(self.succeed("./threads", "./libmodel.so", "./libcopy.so"), "the same\n")

    def test_a_host_that_forks_waits_for_a_signal_and_saves_at_exit(self):
        (self.folder / "host").mkdir()
        self.succeed(WEFT, "build", "--threads", "2", EXAMPLE / "model.dsl", "-o", "host/libmodel.so")
        self.succeed("cc", *STRICT, HERE / "host.c", "-Ihost", "host/libmodel.so", "-pthread", "-o", "host/run")
        # With these, glibc overwrites whatever is freed.
        poison = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.perturb=165"}
        self.assertEqual(self.succeed("host/run", **poison), "forked\nsignalled\nsaved at exit\n")

    def test_create_checks_the_cpu(self):
        if "avx512" not in self.succeed(WEFT, "info"):
            self.skipTest("a library that this CPU builds runs on any")
        done = self.attempt("./train", "1", "state", WEFT_VECTORS="avx2")
        self.assertEqual(done.returncode, 1)
        self.assertIn("model_create: the library was built for a CPU with avx512", done.stderr)


if __name__ == "__main__":
    unittest.main()
