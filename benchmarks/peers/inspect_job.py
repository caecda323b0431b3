"""The benchmark's job in Inspect AI: one strict request per document, and a score for each."""

import json
from pathlib import Path
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.model import GenerateConfig, ResponseSchema
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import generate, system_message

SCHEMA = json.loads(Path("schema.json").read_bytes())


def as_sample(row: dict[str, Any]) -> Any:
    label = {name: row[name] for name in SCHEMA["required"]}
    return Sample(row["text"], id=row["id"], target=json.dumps(label))


@scorer(metrics=[mean()])
def share_of_fields_right() -> Any:
    async def score(state: Any, target: Any) -> Any:
        answer, label = json.loads(state.output.completion), json.loads(target.text)
        answer["term"] = "{number} {unit}".format(**answer["term"])
        return Score(value=sum(answer[name] == label[name] for name in label) / len(label))

    return score


@task
def agreements() -> Any:
    strict = ResponseSchema(name="extract", json_schema=SCHEMA, strict=True)
    return Task(
        dataset=json_dataset("docs.jsonl", as_sample),
        solver=[system_message("Extract the fields from the document."), generate()],
        scorer=share_of_fields_right(),
        config=GenerateConfig(response_schema=strict),
    )
