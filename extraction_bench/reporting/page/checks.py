"""Values that have no label and wait for a person's check, listed as the errors are."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from extraction_bench.fields.field import Claims, Field
from extraction_bench.reporting.page.browser import MOST_CASES, VALUE_CHARACTERS
from extraction_bench.reporting.page.items import likeliest_spans, shown_answer
from extraction_bench.reporting.page.markup import Section, data_block, needs_script, note
from extraction_bench.reporting.page.texts import Texts
from extraction_bench.review.mismatches import named_differences, text_of
from extraction_bench.review.sheets import change_lines
from extraction_bench.tasks.document import Document


class CellToCheck(NamedTuple):
    document: Document
    field: Field
    kind: str
    answers: Sequence[tuple[Sequence[str], Claims]]  # each with the models that gave it
    flags: Sequence[str] = ()
    digest: str | None = None  # names the document in place of its id
    decided: bool = False
    open: bool = False  # no answer is offered, since they disagree


def _against_first(check: CellToCheck, claims: Claims) -> list[str]:
    """Where one draft of a table differs from the first, which is hard to find by eye."""
    if not (check.field.fields and check.answers[1:]) or claims is check.answers[0][1]:
        return []
    changes = named_differences(check.field, check.answers[0][1], claims)
    return ["Against answer 1:", *change_lines(changes)]


def checks_section(
    name: str, title: str, about: str, checks: Sequence[CellToCheck], texts: Texts
) -> Section:
    if len(checks) > MOST_CASES:
        checks = sorted(checks, key=lambda check: check.decided)
    left = VALUE_CHARACTERS
    models: dict[str, int] = {}
    cases: list[dict[str, Any]] = []
    for check in checks[:MOST_CASES]:
        text = text_of(check.document)
        answers = [
            {
                **shown_answer(texts.search, check.field, (), claims, text),
                "runs": [models.setdefault(model, len(models)) for model in group],
                "kinds": [check.kind],
                "flags": check.flags or _against_first(check, claims),
            }
            for group, claims in check.answers or [((), ())]
        ]
        case = {"field": check.field.name, "label": None, "answers": answers}
        number = texts.add(check.document, likeliest_spans(answers))
        cases.append({**case, "document": number, "digest": check.digest, "open": check.open})
        if (left := left - len(str(case))) <= 0:
            break
    data = {
        "runs": list(models),
        "fields": list(dict.fromkeys(case["field"] for case in cases)),
        "categories": {},
        "kinds": list(dict.fromkeys(check.kind for check in checks)),
        "cases": cases,
        "sheet": {"name": name},
    }
    limit = None
    if len(cases) < len(checks):
        limit = note(f"The page holds {len(cases):,} of {len(checks):,}. Reload it for the next.")
    body = limit, needs_script(f"check-{name}"), data_block(f"data-check-{name}", data)
    return Section(name, title, about, body)
