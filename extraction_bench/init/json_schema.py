"""A task's fields from a JSON Schema, such as Pydantic and Zod export."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from extraction_bench import exact_json
from extraction_bench.errors import InputError, some_of
from extraction_bench.formats import limits
from extraction_bench.formats.json_files import read_json
from extraction_bench.init.inference import name_hint
from extraction_bench.init.pydantic_classes import class_schema, split_class
from extraction_bench.tasks.labels.envelopes import LIST_FIELD

_WRAPPERS = ("schema_definition", "json_schema", "schema", "function", "parameters", "input_schema")
_FORMATS = {
    "date": "date",
    "date-time": "datetime",
    "time": "time",
    "duration": "duration",
    "uuid": "identifier",
    "decimal": "number",
}
_SCALARS = {"string": "text", "number": "number", "integer": "number", "boolean": "boolean"}
_IMPLIED = {
    "properties": "object",
    "items": "array",
    "prefixItems": "array",
    "additionalProperties": "map",
}
_DECIMAL_PATTERN = "^(?!^[-+.]*$)"  # begins the pattern that some Pydantics give a Decimal
_NOT_CARRIED = (
    *("pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
    *("not", "if", "evaluation_config"),
)

_Node = Mapping[str, Any]
_Trail = tuple[str, ...]  # the references followed on the way to a node
_Branch = tuple[_Node, _Trail]


class ImportedSchema(NamedTuple):
    fields: dict[str, dict[str, Any]]
    description: str
    notes: Sequence[str]
    dropped: Sequence[str]  # paths of the properties that are no field
    decimals: Sequence[str]  # paths of "number or string", which is how Pydantic writes a Decimal
    untyped: Collection[str]  # paths whose shape the schema leaves open, for the labels to show


class _NoFieldError(Exception):
    """A property that no field can hold. The message says what it is."""


def import_schema(path: Path) -> ImportedSchema:
    path, name = split_class(path)
    is_class = path.suffix == ".py"
    document = root = class_schema(path, name) if is_class else read_json(path, limits.TASK_BYTES)
    while isinstance(root, dict) and "properties" not in root:
        key = next((key for key in _WRAPPERS if isinstance(root.get(key), dict)), None)
        if key is None:
            break
        root = root[key]
    converter = _Converter(path, [root, document])
    try:
        branches = converter.branches(root, ())
        is_list = any(_kind(node) == "array" for node, _ in branches)
        spec = converter.field(LIST_FIELD if is_list else "", branches)
    except _NoFieldError as error:
        raise InputError(
            f"{path}: the schema is {error}. Give one of an object with `properties`."
        ) from None
    if is_list:
        spec = {"type": "object", "fields": {LIST_FIELD: spec}}
    elif spec["type"] != "object":
        raise InputError(
            f"{path}: the schema is not of an object with `properties`. Put it under a name in one."
        )
    notes = converter.notes + [
        f"The schema's {keyword!r} is not carried over: {some_of(paths, 3)}."
        for keyword, paths in converter.uncarried.items()
    ]
    description = spec.get("description", "")
    return ImportedSchema(
        spec["fields"], description, notes, converter.dropped, converter.decimals, converter.untyped
    )


class _Converter:
    def __init__(self, path: Path, roots: Sequence[Any]) -> None:
        self._path = path
        self._roots = roots
        self._visits = 0
        self.notes: list[str] = []
        self.dropped: list[str] = []
        self.decimals: list[str] = []
        self.untyped: set[str] = set()
        self.uncarried: dict[str, dict[str, None]] = {}

    def field(self, path: str, branches: Sequence[_Branch]) -> dict[str, Any]:
        """The field that holds a value of any of the branches."""
        nodes = [node for node, _ in branches]
        spec = self._shape(path, branches)
        self._note_uncarried(path, nodes)
        inner = spec.pop("description", "")
        description = next(filter(None, map(_description, nodes)), inner)
        first: dict[str, Any] = {
            key: spec.pop(key) for key in ("type", "many", "ordered") if key in spec
        }
        return {**first, **({"description": description} if description else {}), **spec}

    def _shape(self, path: str, branches: Sequence[_Branch]) -> dict[str, Any]:
        kinds = {_kind(node) for node, _ in branches}
        if not kinds:
            raise _NoFieldError("always null")
        if len(branches) == 1 and _positions(branches[0][0]):
            return self._tuple(path, *branches[0])
        if "map" in kinds and "object" not in kinds:
            values = self._opened(branches, "map")
            return {"type": "map", "of": self.field(path, values)}
        if "array" in kinds:
            item = self.field(path, self._opened(branches, "array"))
            if not _is_single(item):
                is_row = item.get("many") and "fields" not in item
                return {"type": "list", "of": {**item, "ordered": True} if is_row else item}
            # A fixed count of numbers is a point or a box.
            counts = {
                node.get(key)
                for node, _ in branches
                for key in ("minItems", "maxItems")
                if isinstance(node.get(key), (int, type(None)))
            }
            is_fixed = item["type"] == "number" and len(counts) == 1 and None not in counts
            return {**item, "many": True, **({"ordered": True} if is_fixed else {})}
        if "object" not in kinds:
            return self._scalar(path, branches)
        if len(kinds) > 1:
            self.untyped.add(path)
        return self._object(path, [branch for branch in branches if _kind(branch[0]) == "object"])

    def _opened(self, branches: Sequence[_Branch], kind: str) -> list[_Branch]:
        """The branches, with what is inside each list or map in its place."""
        opened = []
        for node, trail in branches:
            if _kind(node) == kind:
                opened += self.branches({"anyOf": _contents(node)}, trail)
            else:
                opened.append((node, trail))
        return opened

    def _tuple(self, path: str, node: _Node, trail: _Trail) -> dict[str, Any]:
        fields = {
            str(n): self.field(f"{path}.{n}", self.branches(item, (*trail, "")))
            for n, item in enumerate(_positions(node), 1)
        }
        if _is_single(first := fields["1"]) and all(field == first for field in fields.values()):
            return {**first, "many": True, "ordered": True}
        return {"type": "tuple", "fields": fields}

    def branches(self, node: Any, trail: _Trail) -> list[_Branch]:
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

    def _expand(self, keyword: str, value: Any, rest: _Node, trail: _Trail) -> list[_Branch]:
        if keyword == "$ref":
            if value in trail:
                raise _NoFieldError("recursive")
            return self.branches(_merged(self._target(value), rest), (*trail[:-1], value))
        if keyword == "allOf" and len(value) != 1:
            for part in value:
                for branch, seen in self.branches(part, trail):
                    rest, trail = _merged(branch, rest), max(trail, seen, key=len)
            return self.branches(rest, trail)
        parts = [{"type": name} for name in value] if keyword == "type" else value
        return [found for part in parts for found in self.branches(_merged(part, rest), trail)]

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

    def _object(self, path: str, objects: Sequence[_Branch]) -> dict[str, Any]:
        """A union of objects is one object with the properties of all."""
        members: dict[str, list[_Branch]] = {}
        for item, trail in objects:
            cases = [item[key] for key in ("then", "else") if isinstance(item.get(key), dict)]
            conditional = {name: node for case in cases for name, node in _properties(case).items()}
            own = _properties(item)
            for name, node in {**own, **conditional, **own}.items():
                members.setdefault(name, []).append((node, (*trail, "")))
        fields = {}
        for name, nodes in members.items():
            inner = f"{path}.{name}" if path else name
            try:
                fields[name] = self.field(inner, [b for n in nodes for b in self.branches(*n)])
            except _NoFieldError as error:
                self.dropped.append(inner)
                self.notes.append(f"{inner}: not carried over, being {error}.")
        if not fields:
            raise _NoFieldError("an object without properties that a field can hold")
        if len(objects) > 1:
            self.notes.append(f"{path or 'The schema'}: a union of objects became one object.")
        return {"type": "object", "fields": fields}

    def _scalar(self, path: str, items: Sequence[_Branch]) -> dict[str, Any]:
        nodes = [item for item, _ in items]
        choices = [choice for node in nodes for choice in _choices(node)]
        if all(map(_choices, nodes)) and all(isinstance(choice, str) for choice in choices):
            if values := list(dict.fromkeys(filter(str.strip, choices))):
                return {"type": "enum", "values": values}
        elif choices:
            self.uncarried.setdefault("enum", {})[path] = None
        is_money = name_hint(path) == "money"
        is_union = list(dict.fromkeys(map(_kind, nodes))) == ["number", "string"]
        if is_union and not any(map(_is_decimal, nodes)):
            self.decimals.append(path)
        if is_union or any(map(_is_decimal, nodes)):
            return {"type": "money" if is_money else "number"}
        types = {_scalar_type(node) for node in nodes}
        if len(types) > 1:
            self.notes.append(f"{path}: a union of {' and '.join(sorted(types))} became text.")
        elif not any(map(_kind, nodes)):
            self.untyped.add(path)
        kind = types.pop() if len(types) == 1 else "text"
        return {"type": "name" if kind == "text" and name_hint(path) == "name" else kind}

    def _note_uncarried(self, path: str, nodes: Sequence[_Node]) -> None:
        for node in nodes:
            keywords = [keyword for keyword in _NOT_CARRIED if keyword in node]
            if _positions(node):
                continue  # its limits on the number of items only repeat the positions
            if "format" in node and str(node["format"]) not in (*_FORMATS, "enum"):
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
    """The stated type, or the one that the other keywords imply, or "". Gemini writes capitals."""
    if isinstance(node.get("type"), str):
        kind = str(node["type"]).lower()
        return "map" if kind == "object" and "properties" not in node else kind
    if node.get("enum") == [None] or node.get("const", "") is None or node.get("not") == {}:
        return "null"
    return next((kind for keyword, kind in _IMPLIED.items() if keyword in node), "")


def _positions(node: _Node) -> list[Any]:
    listed = node.get("prefixItems") or node.get("items")
    return listed if isinstance(listed, list) else []


def _contents(node: _Node) -> list[Any]:
    """The schemas of an array's items or a map's values."""
    if _kind(node) == "array":
        return _positions(node) or [node.get("items") or {}]
    patterns = node.get("patternProperties")
    if patterns and isinstance(patterns, dict):
        return list(patterns.values())
    return [node.get("additionalProperties") or {}]


def _is_single(spec: _Node) -> bool:
    return not spec.get("many") and "of" not in spec


def _description(node: _Node) -> str:
    text = node["description"] if isinstance(node.get("description"), str) else ""
    examples = [node["example"]] if "example" in node else node.get("examples")
    if not examples or not isinstance(examples, list):
        return text
    return f"{text}\nExamples: {', '.join(map(exact_json.dumps, examples))}".strip()


def _is_decimal(node: _Node) -> bool:
    return str(node.get("pattern")).startswith(_DECIMAL_PATTERN)


def _scalar_type(node: _Node) -> str:
    by_format = _FORMATS.get(str(node.get("format"))) if _kind(node) == "string" else None
    return by_format or _SCALARS.get(_kind(node), "text")
