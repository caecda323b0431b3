"""Stand-ins for the top-level field names that Claude's tools refuse, and the way back."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from extraction_bench import exact_json

_ACCEPTED = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def alias(name: str) -> str:
    """The name if it is accepted. Otherwise its plain letters, and a hash that sets it apart."""
    if _ACCEPTED.fullmatch(name):
        return name
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    stem = "_".join(re.findall(r"[A-Za-z0-9]+", letters))[:55] or "field"
    return f"{stem}_{hashlib.sha256(exact_json.to_bytes(name)).hexdigest()[:8]}"


def with_aliases(schema: Mapping[str, Any]) -> Mapping[str, Any]:
    """The prompt still uses the real names, so each stand-in's description gives its own."""
    if all(alias(name) == name for name in schema.get("properties", ())):
        return schema
    properties = {}
    for name, member in schema["properties"].items():
        said = f'The field "{name}". {member.get("description", "")}'.rstrip()
        properties[alias(name)] = member if alias(name) == name else {**member, "description": said}
    required = [alias(name) for name in schema.get("required", ())]
    return {**schema, "properties": properties, "required": required}


def with_real_names(answer: str, schema: Mapping[str, Any]) -> str:
    """The text of an answer, which need not be whole JSON, under the schema's own names."""
    for name in schema.get("properties", ()):
        if not _ACCEPTED.fullmatch(name):
            answer = answer.replace(f'"{alias(name)}"', exact_json.dumps(name))
    return answer
