#!/usr/bin/env python3
"""Tests libraries that are built for two ranks."""

import unittest

from harness import HERE, MPIRUN, WEFT, Case


class Ranks(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.succeed(WEFT, "build", "-n", "2", HERE / "pair.dsl", "-o", "libpair.so")
        cls.succeed("cc", HERE / "pair.c", "-I.", "-o", "plain")
        cls.succeed("mpicc", "-DHOST_MPI", HERE / "pair.c", "-I.", "-o", "host")

    def test_a_step_with_an_all_reduce_runs_under_mpirun(self):
        expected = sorted(self.succeed(WEFT, "run", "-n", "2", HERE / "pair.dsl", "train").splitlines())
        self.assertEqual(len(expected), 10)
        for program in ("./plain", "./host"):
            self.assertEqual(sorted(self.succeed(*MPIRUN, "-n", "2", program, "0", "5").splitlines()), expected)

    def test_the_wrong_world_and_a_rank_that_leaves(self):
        jobs = [
            (("./plain", "0", "5"), "built for a world of 2 ranks, and this process is in a world of 1"),
            ((*MPIRUN, "-n", "3", "./host", "0", "5"), "this process is in a world of 3"),
            ((*MPIRUN, "-n", "2", "./plain", "1", "5"), "of its world, and this process is rank"),
            ((*MPIRUN, "-n", "2", "./plain", "0", "2"), "pair_step: rank 1 finished without joining rank 0 in all_reduce"),
        ]
        for words, message in jobs:
            done = self.attempt(*words)
            self.assertEqual(done.returncode, 1, done.stderr)
            self.assertIn(message, done.stderr)

    def test_each_kind_of_parallelism_agrees_with_its_script(self):
        self.assert_agrees("parallel", "-n", "2")

    def test_the_header_has_every_ranks_entries(self):
        source = "import weft\nweft.export(weft.relu, (weft.ones(1),), f'stage{weft.distributed.get_rank()}')"
        (self.folder / "stages.dsl").write_text(source)
        self.succeed(WEFT, "build", "-n", "2", "stages.dsl", "-o", "libs.so")
        self.assertEqual([(self.folder / "s.h").read_text().count(f"s_stage{rank}(") for rank in (0, 1)], [1, 1])

    def test_no_rank_writes_its_library_where_one_fails(self):
        source = "import weft\nweft.export(print if weft.distributed.get_rank() else weft.relu, (weft.ones(1),), 'f')"
        (self.folder / "half.dsl").write_text(source)
        before = set(self.folder.iterdir())
        done = self.attempt(WEFT, "build", "-n", "2", "half.dsl", "-o", "libhalf.so")
        self.assertEqual((done.returncode, set(self.folder.iterdir())), (1, before))
        self.assertIn("half.dsl:2:1", done.stderr)


if __name__ == "__main__":
    unittest.main()
