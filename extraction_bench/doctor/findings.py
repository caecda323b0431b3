"""What `doctor` finds, for the terminal and for a bug report."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from extraction_bench import __version__


class Diagnosis(NamedTuple):
    check: str
    status: Literal["ok", "note", "failed"]
    detail: str  # in our own words only
    fix: str = ""
    # What a provider or a file said. It may quote the user's text, so only the terminal shows it.
    said: str = ""


def doctor_json(found: Sequence[Diagnosis]) -> dict[str, Any]:
    checks = [{k: v for k, v in each._asdict().items() if k != "said"} for each in found]
    return {"version": __version__, "ok": passed(found), "checks": checks}


def doctor_text(found: Sequence[Diagnosis]) -> str:
    lines = []
    for each in found:
        lines.append(f"{each.status.upper():8}{each.check}: {each.detail}")
        lines += [textwrap.indent(more, " " * 8) for more in (each.said, each.fix) if more]
    return "\n".join(lines)


def passed(found: Sequence[Diagnosis]) -> bool:
    return all(each.status != "failed" for each in found)
