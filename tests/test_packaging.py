"""The single file, the wheel and an install from git each work alone, from another folder."""

import json
import shutil
import sys
import unittest

from support import ROOT, FolderTest, needs_module


class PackagingTest(FolderTest):
    def call(self, *command, **options):
        return self.run_program(*command, **options).stdout

    def check_programs(self, bench, reliability):
        self.assertIn("simulated-small", self.call(*bench, "demo"))
        self.assertIn("<style", self.read("work/demo/results.html"))
        estimate = json.loads(self.call(*bench, "estimate", "--task", "statements", "--json"))
        self.assertGreater(estimate["expected_usd"], 0)
        self.assertIn("gpt-6-luna", self.call(*reliability, "plan", "--task", "invoices"))

    def check_install(self, source):
        site = self.folder / "site"
        offline = ("--no-index", "--no-build-isolation", "--no-deps", "--no-compile")
        self.call(sys.executable, "-m", "pip", "install", *offline, "--target", site, source)
        self.env["PYTHONPATH"] = str(site)
        self.check_programs(
            [site / "bin" / "extraction-bench"], [site / "bin" / "extraction-reliability"]
        )

    def test_the_single_file(self):
        self.call(sys.executable, ROOT / "tools" / "build.py", "--pyz-only", "--out", "dist")
        alone = [sys.executable, "-I", self.folder / "dist" / "bench.pyz"]
        self.check_programs(alone, [*alone, "reliability"])
        self.assertIn("6", self.call(*alone, "sql"))

    @needs_module("build", "hatchling", "pip")
    def test_the_wheel(self):
        self.call(sys.executable, ROOT / "tools" / "build.py", "--out", "dist")
        self.check_install(*(self.folder / "dist").glob("*.whl"))

    @needs_module("hatchling", "pip")
    @unittest.skipUnless(shutil.which("git"), "needs git")
    def test_an_install_from_a_git_url(self):
        clone = self.folder / "repository"
        shutil.copytree(ROOT / "extraction_bench", clone / "extraction_bench")
        for name in ("pyproject.toml", "prices.json", "README.md", "LICENSE", ".gitignore"):
            shutil.copy(ROOT / name, clone)
        author = ("-c", "user.name=test", "-c", "user.email=test@localhost")
        for step in (["init"], ["add", "."], [*author, "commit", "-m", "test"]):
            self.call("git", *step, cwd=clone)
        self.check_install(f"git+{clone.as_uri()}")
