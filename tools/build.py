"""Build dist/bench.pyz and, unless --pyz-only is given, the wheel.

python3 tools/build.py [--pyz-only] [--out DIR]
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_MAIN = """import sys

if sys.version_info < (3, 9):
    sys.exit("extraction-bench needs Python 3.9 or later.")
if sys.version_info < (3, 10):
    # Without these two, zipimport shows other threads a module that is only half imported.
    from zipimport import zipimporter

    zipimporter.create_module = lambda self, spec: None
    zipimporter.exec_module = lambda self, new: exec(self.get_code(new.__name__), vars(new))

from extraction_bench.cli.main import single_file

single_file()
"""


def build_pyz(target: Path) -> None:
    members = {
        path.relative_to(ROOT).as_posix(): path.read_bytes()
        for path in (ROOT / "extraction_bench").rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    members["extraction_bench/providers/prices.json"] = (ROOT / "prices.json").read_bytes()
    members["LICENSE"] = (ROOT / "LICENSE").read_bytes()
    members["__main__.py"] = _MAIN.encode()
    with target.open("wb") as file:
        file.write(b"#!/usr/bin/env python3\n")
        with zipfile.ZipFile(file, "w") as archive:
            for name in sorted(members):
                # ZipInfo's fixed date makes the same sources give the same bytes.
                archive.writestr(zipfile.ZipInfo(name), members[name], zipfile.ZIP_DEFLATED)
    target.chmod(0o755)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pyz-only", action="store_true", help="needs no development tool")
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    build_pyz(args.out / "bench.pyz")
    if not args.pyz_only:
        options = ["--wheel", "--no-isolation", "--outdir", str(args.out)]
        subprocess.run([sys.executable, "-m", "build", *options, str(ROOT)], check=True)
    print(f"Built into {args.out}")


if __name__ == "__main__":
    main()
