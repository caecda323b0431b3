"""Checks a reply twice: as a plain `json.loads` and the checks see it, and after local repair."""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from extraction_bench import exact_json
from extraction_bench.extractors.answers import Reading, nothing_read, read_given
from extraction_bench.extractors.model.repair import repair
from extraction_bench.fields.field import Field
from extraction_bench.providers.aliases import with_real_names
from extraction_bench.providers.exchange import Finish, Reply

CLASSES = (
    "ok",
    "wrapped",
    "invalid_json",
    "schema",
    "value",
    "truncated",
    "no_tool_call",
    "empty",
    "refusal",
    "stopped",
    "http_failed",
)
_FINISH_CLASSES = {
    Finish.CUT_OFF: "truncated",
    Finish.REFUSED: "refusal",
    Finish.BAD_STRUCTURE: "stopped",
    Finish.STOPPED: "stopped",
}
_PLAIN_WORDS = {
    "wrapped": "Your answer had a code fence or other text around the JSON object.",
    "invalid_json": "Your answer was not one valid JSON object.",
    "truncated": "Your answer was cut off at the output limit; be brief.",
    "no_tool_call": "You did not call the tool; call it with your answer.",
    "empty": "Your answer was empty.",
    "refusal": "Your reply held no answer.",
    "stopped": "Your answer stopped before its end.",
}
_JSON_TYPES: Mapping[str, tuple[type, ...]] = {
    "string": (str,),
    "number": (int, Decimal),
    "integer": (int,),
    "boolean": (bool,),
    "null": (type(None),),
    "array": (list,),
    "object": (dict,),
}
_PROBLEMS_TOLD = 20


class CheckedReply(NamedTuple):
    kind: str  # one of CLASSES
    repaired: Reading
    plain: Reading  # what a program without repair would have


class ReplyChecker(NamedTuple):
    fields: Mapping[str, Field]
    schema: Mapping[str, Any]
    wants_tool_call: bool = False

    def check(self, reply: Reply) -> CheckedReply:
        reply = reply._replace(text=with_real_names(reply.text, self.schema))
        kind = _FINISH_CLASSES.get(reply.finish)
        if reply.finish in (Finish.REFUSED, Finish.BAD_STRUCTURE):
            what = "refused" if reply.finish is Finish.REFUSED else "withdrew its reply"
            nothing = nothing_read(self.fields, f"the provider {what} ({reply.finish_reason})")
            return CheckedReply(kind or "", nothing, nothing)
        found = repair(reply.text, self.fields, cut_off=reply.finish is not Finish.FINISHED)
        repaired = read_given(self.fields, found.given, found.dropped)
        form: str = found.form
        if kind is None and form not in ("empty", "refusal"):
            kind = "no_tool_call" if self.wants_tool_call and not reply.tool_called else None
        kind = kind or (None if form == "json" else form)
        if kind is not None:
            return CheckedReply(kind, repaired, nothing_read(self.fields, _PLAIN_WORDS[kind]))
        return self._check_json(reply.text, repaired)

    def _check_json(self, text: str, repaired: Reading) -> CheckedReply:
        try:
            parsed = exact_json.loads(text)
        except ValueError:
            nothing = nothing_read(self.fields, _PLAIN_WORDS["invalid_json"])
            return CheckedReply("invalid_json", repaired, nothing)
        if violation(parsed, self.schema) is None:
            return CheckedReply("value" if repaired.dropped else "ok", repaired, repaired)
        given = parsed if isinstance(parsed, dict) else {}
        wrong = {
            name: problem
            for name, schema in self.schema["properties"].items()
            if name in given and (problem := violation(given[name], schema))
        }
        fitting = {name: value for name, value in given.items() if name not in wrong}
        return CheckedReply("schema", repaired, read_given(self.fields, fitting, wrong))


def violation(value: Any, schema: Mapping[str, Any]) -> str | None:
    """How a value breaks the shape, types or enums of one of our own schemas, if it does."""
    if "anyOf" in schema:
        problems = [violation(value, option) for option in schema["anyOf"]]
        return problems[0] if all(problems) else None
    kind = schema.get("type")
    if isinstance(kind, str) and type(value) not in _JSON_TYPES[kind]:
        return f"must be a JSON {kind}"
    if "enum" in schema and value not in schema["enum"]:
        return f"must be one of {exact_json.dumps(schema['enum'])}"
    if kind == "array":
        return next(filter(None, (violation(item, schema["items"]) for item in value)), None)
    if kind == "object":
        properties = schema["properties"]
        if value.keys() != properties.keys():
            return f"must have exactly the keys {', '.join(properties)}"
        for name, part in properties.items():
            if problem := violation(value[name], part):
                return f"{name} {problem}"
    return None


def feedback(checked: CheckedReply) -> str:
    """What was wrong with an answer, in words for the model that gave it.

    The words are the same under every policy, so that one policy's reply can serve another.
    """
    lines = [_PLAIN_WORDS.get(checked.kind, "Your answer cannot be used as it is.")]
    dropped = dict(checked.repaired.dropped)
    if checked.kind == "schema":
        dropped = {**checked.plain.dropped, **dropped}
    if checked.repaired.cells or checked.kind in ("schema", "value"):
        lines += [f"- {name}: {why[:300]}" for name, why in list(dropped.items())[:_PROBLEMS_TOLD]]
    lines.append(
        "Send the whole answer again as one JSON object with exactly the keys asked for, and "
        "nothing else. Use null where the document does not state a full value."
    )
    return "\n".join(lines)
