"""Follows a page of the manual as its reader would."""

import os
import re
import shlex
import sys

from support import ROOT, FolderTest

_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_PROGRAMS = ("bench.py", "reliability.py")


def blocks(page):
    """The language and text of each code block of a page such as "docs/fields.md", in order."""
    return _BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))


class ManualTest(FolderTest):
    """The scratch folder stands for a clone: it has the programs, and `python3` is this Python.

    No key is set. Tests need a POSIX shell, so mark them with `needs_posix`.
    """

    def setUp(self):
        super().setUp()
        for name in _PROGRAMS:
            (self.folder / name).symlink_to(ROOT / name)
        python = self.write(".bin/python3", f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
        python.chmod(0o755)
        self.env["PATH"] = os.pathsep.join([str(python.parent), self.env.get("PATH", os.defpath)])

    def run_block(self, block):
        """Run one block, which ends at its first failing command."""
        return self.run_program("sh", "-ec", block, status=int(block.endswith("# exits 1\n")))

    def follow(self, page):
        return [self.run_block(text) for language, text in blocks(page) if language == "sh"]
