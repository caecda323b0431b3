"""A task's fields from a JSON Schema, such as Pydantic and Zod export."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from extraction_bench.errors import InputError, some_of
from extraction_bench.formats import limits
from extraction_bench.formats.json_files import read_json
from extraction_bench.init.inference import name_hint

_WRAPPERS = ("schema_definition", "json_schema", "schema", "function", "parameters", "input_schema")
_FORMATS = {"date": "date", "duration": "duration", "uuid": "identifier", "decimal": "number"}
_SCALARS = {"string": "text", "number": "number", "integer": "number", "boolean": "boolean"}
_DECIMAL_PATTERN = "^(?!^[-+.]*$)"  # begins the pattern that some Pydantics give a Decimal
_NOT_CARRIED = (
    *("pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "patternProperties"),
    *("not", "if", "evaluation_config"),
)

_Node = Mapping[str, Any]
_Trail = tuple[str, ...]  # the references followed on the way to a node


class ImportedSchema(NamedTuple):
    fields: dict[str, dict[str, Any]]
    description: str
    notes: Sequence[str]
    dropped: Sequence[str]  # paths of the properties that are no field
    decimals: Sequence[str]  # paths of "number or string", which is how Pydantic writes a Decimal


class _NoFieldError(Exception):
    """A property that no field can hold. The message says what it is."""


def import_schema(path: Path) -> ImportedSchema:
    document = root = read_json(path, limits.TASK_BYTES)
    while isinstance(root, dict) and "properties" not in root:
        key = next((key for key in _WRAPPERS if isinstance(root.get(key), dict)), None)
        if key is None:
            break
        root = root[key]
    converter = _Converter(path, [root, document])
    try:
        spec = converter.field("", root, ())
    except _NoFieldError as error:
        raise InputError(
            f"{path}: the schema is {error}. Give one of an object with `properties`."
        ) from None
    if spec["type"] != "object" or spec.get("many"):
        raise InputError(
            f"{path}: the schema is not of an object. Put it under a name in an object's "
            "`properties`."
        )
    notes = converter.notes + [
        f"The schema's {keyword!r} is not carried over: {some_of(paths, 3)}."
        for keyword, paths in converter.uncarried.items()
    ]
    description = spec.get("description", "")
    return ImportedSchema(spec["fields"], description, notes, converter.dropped, converter.decimals)


class _Converter:
    def __init__(self, path: Path, roots: Sequence[Any]) -> None:
        self._path = path
        self._roots = roots
        self._visits = 0
        self.notes: list[str] = []
        self.dropped: list[str] = []
        self.decimals: list[str] = []
        self.uncarried: dict[str, dict[str, None]] = {}

    def field(self, path: str, node: Any, trail: _Trail) -> dict[str, Any]:
        branches = self._branches(node, trail)
        lists = [(branch, seen) for branch, seen in branches if _kind(branch) == "array"]
        items = [(branch, seen) for branch, seen in branches if _kind(branch) != "array"]
        for branch, seen in lists:
            inner = branch.get("prefixItems") or branch.get("items", {})
            items += self._branches({"anyOf": inner} if isinstance(inner, list) else inner, seen)
        kinds = {_kind(item) for item, _ in items}
        if "array" in kinds:
            raise _NoFieldError("a list of lists")
        if not kinds:
            raise _NoFieldError("always null")
        if "object" in kinds and len(kinds) > 1:
            raise _NoFieldError("a union of an object and a plain value")
        nodes = [branch for branch, _ in (*branches, *items)]
        spec = self._object(path, items) if "object" in kinds else self._scalar(path, items)
        self._note_uncarried(path, nodes)
        descriptions = [n["description"] for n in nodes if isinstance(n.get("description"), str)]
        return {
            "type": spec.pop("type"),
            **({"many": True} if lists else {}),
            **({"description": descriptions[0]} if descriptions else {}),
            **spec,
        }

    def _branches(self, node: Any, trail: _Trail) -> list[tuple[_Node, _Trail]]:
        """The alternatives other than null, free of references and combinations."""
        self._visits += 1
        if self._visits > limits.SCHEMA_NODES or len(trail) > limits.NESTING:
            raise InputError(
                f"{self._path}: its references unfold beyond the limit of {limits.SCHEMA_NODES:,} "
                f"nodes or {limits.NESTING} levels. Give a schema of only the fields to extract."
            )
        if not isinstance(node, dict):
            return [({}, trail)] if node is True else []
        for keyword in ("$ref", "allOf", "anyOf", "oneOf", "type"):
            value = node.get(keyword)
            if isinstance(value, str if keyword == "$ref" else list):
                rest = {key: item for key, item in node.items() if key != keyword}
                return self._expand(keyword, node[keyword], rest, (*trail, ""))
        return [] if _kind(node) == "null" else [(node, trail)]

    def _expand(
        self, keyword: str, value: Any, rest: _Node, trail: _Trail
    ) -> list[tuple[_Node, _Trail]]:
        if keyword == "$ref":
            if value in trail:
                raise _NoFieldError("recursive")
            return self._branches(_merged(self._target(value), rest), (*trail[:-1], value))
        if keyword == "allOf" and len(value) != 1:
            for part in value:
                for branch, seen in self._branches(part, trail):
                    rest, trail = _merged(branch, rest), max(trail, seen, key=len)
            return self._branches(rest, trail)
        parts = [{"type": name} for name in value] if keyword == "type" else value
        return [found for part in parts for found in self._branches(_merged(part, rest), trail)]

    def _target(self, reference: str) -> Any:
        if not reference.startswith("#"):
            raise _NoFieldError(f"a reference to another file ({reference})")
        for node in self._roots:
            for step in unquote(reference).split("/")[1:]:
                if isinstance(node, list):
                    node = {str(index): item for index, item in enumerate(node)}
                key = step.replace("~1", "/").replace("~0", "~")
                node = node.get(key) if isinstance(node, dict) else None
            if node is not None:
                return node
        raise _NoFieldError(f"a reference to nothing ({reference})")

    def _object(self, path: str, items: Sequence[tuple[_Node, _Trail]]) -> dict[str, Any]:
        fields = {}
        for item, trail in items:
            for name, node in _properties(item).items():
                inner = f"{path}.{name}" if path else name
                try:
                    if name not in fields:
                        fields[name] = self.field(inner, node, (*trail, ""))
                except _NoFieldError as error:
                    self.dropped.append(inner)
                    self.notes.append(f"{inner}: not carried over, being {error}.")
        if not fields:
            raise _NoFieldError("an object without named properties that a field can hold")
        if len(items) > 1:
            self.notes.append(f"{path or 'The schema'}: a union of objects became one object.")
        return {"type": "object", "fields": fields}

    def _scalar(self, path: str, items: Sequence[tuple[_Node, _Trail]]) -> dict[str, Any]:
        nodes = [item for item, _ in items]
        choices = [choice for node in nodes for choice in _choices(node)]
        if all(map(_choices, nodes)) and all(isinstance(choice, str) for choice in choices):
            if values := list(dict.fromkeys(filter(str.strip, choices))):
                return {"type": "enum", "values": values}
        elif choices:
            self.uncarried.setdefault("enum", {})[path] = None
        is_money = name_hint(path) == "money"
        is_union = [_kind(node) for node in nodes] == ["number", "string"]
        if is_union and not any(map(_is_decimal, nodes)):
            self.decimals.append(path)
        if is_union or any(map(_is_decimal, nodes)):
            return {"type": "money" if is_money else "number"}
        types = {_scalar_type(node) for node in nodes}
        if len(types) > 1:
            self.notes.append(f"{path}: a union of {' and '.join(sorted(types))} became text.")
        elif not any(map(_kind, nodes)):
            self.notes.append(f"{path}: has no type in the schema, and became text.")
        return {"type": types.pop() if len(types) == 1 else "text"}

    def _note_uncarried(self, path: str, nodes: Sequence[_Node]) -> None:
        for node in nodes:
            keywords = [keyword for keyword in _NOT_CARRIED if keyword in node]
            if "format" in node and str(node["format"]) not in _FORMATS:
                keywords.append("format")
            for keyword in () if _is_decimal(node) else keywords:
                self.uncarried.setdefault(keyword, {})[path or "the whole object"] = None


def _merged(base: Any, over: _Node) -> dict[str, Any]:
    if not isinstance(base, dict):
        return dict(over)
    properties = {**_properties(base), **_properties(over)}
    return {**base, **over, **({"properties": properties} if properties else {})}


def _properties(node: _Node) -> _Node:
    return found if isinstance(found := node.get("properties"), dict) else {}


def _choices(node: _Node) -> list[Any]:
    listed = [node["const"]] if "const" in node else node.get("enum")
    return [choice for choice in listed if choice is not None] if isinstance(listed, list) else []


def _kind(node: _Node) -> str:
    """The stated type, or the one that the other keywords imply, or ""."""
    if isinstance(node.get("type"), str):
        return str(node["type"])
    if node.get("enum") == [None] or node.get("const", "") is None or node.get("not") == {}:
        return "null"
    return "object" if "properties" in node else "array" if "items" in node else ""


def _is_decimal(node: _Node) -> bool:
    return str(node.get("pattern")).startswith(_DECIMAL_PATTERN)


def _scalar_type(node: _Node) -> str:
    by_format = _FORMATS.get(str(node.get("format"))) if _kind(node) == "string" else None
    return by_format or _SCALARS.get(_kind(node), "text")
