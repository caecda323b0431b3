"""Kleister NDA: four facts from each of several hundred real non-disclosure agreements."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from extraction_bench import exact_json
from extraction_bench.errors import InputError, option
from extraction_bench.fields.types import field_from_spec
from extraction_bench.files import bundled
from extraction_bench.net.downloads import Pin
from extraction_bench.scoring.fields import FieldScorer
from extraction_bench.suites.kleister_nda import dataset
from extraction_bench.suites.suite import Suite, SuiteOptions, chosen_split
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Task

_REPOSITORY = "applicaai/kleister-nda"
_COMMIT = "c2c7bf069b919bfb618b268fda2a2c079c0db316"
_CHECKSUMS = {
    "dev-0": {
        "in.tsv.xz": "728e6b4ce5f2347a596b9ed28f04fcee07b712cc12362155e489b2fe3e26eb48",
        "expected.tsv": "2ac328d80ad15688a613d78d96384dca0f13aa99fad1952012a55a31052dca34",
    },
    "train": {
        "in.tsv.xz": "f8bd7eb0f05829b470040e31164ca5735c22d758754b5fd59e272ac33a4eddd7",
        "expected.tsv": "db71adab8293add4380c4c87b6025e6f660c4fed772fda902a79e3f7547b35e9",
    },
}
_DEFAULT_COLUMN = "text_best"

NAME = "kleister-nda"
SPLITS = tuple(_CHECKSUMS)
READS_LOCAL_COPY = True


def pins(options: SuiteOptions) -> list[Pin]:
    split = chosen_split(options.split, NAME, SPLITS)
    url = f"https://raw.githubusercontent.com/{_REPOSITORY}/{_COMMIT}/{split}"
    files = {} if options.data else _CHECKSUMS[split]
    return [Pin(f"{split}/{name}", f"{url}/{name}", sha256) for name, sha256 in files.items()]


def load(options: SuiteOptions) -> Suite:
    split, column = chosen_split(options.split, NAME, SPLITS), _text_column(options)
    texts, expected = _files(options)
    spec = exact_json.loads(bundled(__name__, "task.json").decode("utf-8"))
    fields = {name: field_from_spec(name, entry) for name, entry in spec["fields"].items()}
    documents = dataset.read_documents(texts, column)
    task = Task(
        NAME,
        fields,
        documents,
        dataset.read_labels(expected, fields, documents),
        split=split,
        splits=SPLITS,
        prompt=spec["prompt"],
        instructions=spec["instructions"],
        variant="" if column == _DEFAULT_COLUMN else column,
        credit=f"Kleister NDA by Applica.ai, https://github.com/{_REPOSITORY}",
        pins="a local copy, not verified" if options.data else f"{_REPOSITORY}@{_COMMIT}",
    )
    return Suite(task, FieldScorer(evidence=False), dataset.read_predictions, {"rules": _rules})


def _rules(document: Document) -> Mapping[str, Any]:
    # Imported here so that other commands do not wait for its patterns to compile.
    from extraction_bench.suites.kleister_nda.rules import extract

    return extract(document)


def _files(options: SuiteOptions) -> list[Path]:
    if options.data:
        return [options.data, options.data.parent / "expected.tsv"]
    return options.store.ensure(pins(options))


def _text_column(options: SuiteOptions) -> str:
    asked = options.flags.get("text_column", _DEFAULT_COLUMN)
    column = f"text_{asked.removeprefix('text_')}"
    if column not in dataset.TEXT_COLUMNS:
        raise InputError(
            f"{option('text_column', asked)}: choose one of {', '.join(dataset.TEXT_COLUMNS)}."
        )
    return column
