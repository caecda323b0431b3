"""Whether two names that score as different look like spellings of one name."""

from __future__ import annotations

from extraction_bench.values.company_names import name_key
from extraction_bench.values.field import Field


def are_variants(field: Field, a: str, b: str) -> bool:
    return field.type == "name" and name_key(field.value_key(a)) == name_key(field.value_key(b))
