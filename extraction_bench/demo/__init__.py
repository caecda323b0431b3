"""The demos, and the simulated providers that they talk to."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple


class DemoResult(NamedTuple):
    text: str
    document: Mapping[str, Any]  # for --json
    as_expected: bool  # whether the story came out as told
