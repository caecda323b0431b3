"""A program written against the Python API of release 0.1.0. It prints what it sees, as JSON."""

import inspect
import json
from pathlib import Path

import extraction_bench as bench

ATTRIBUTES = {
    "Document": "id text data",
    "Task": "name split fields documents folder",
    "Estimate": "expected_usd worst_case_usd fits models",
    "row": "model left expected_usd worst_case_usd usd_per_1000 batch_usd",
    "RunResult": "name model folder documents done complete unusable metric score cost_usd "
    "unconfirmed_usd problem",
    "Report": "summary files recommendation",
}


# This function's source is part of its run's identity, so an edit needs a new recording.
def first_line(document):
    Path("called.log").touch()
    return {"order_no": document.text.split()[1].zfill(4)}


def parameters(function):
    """Each parameter, with its place if it can be passed by position, and if it may be left out."""
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        yield parameter.name
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and function is not bench.Options:
            yield f"{parameter.name} at {place}"
        if parameter.default is not parameter.empty:
            yield f"{parameter.name} optional"


def error_of(function, *arguments, **options):
    try:
        function(*arguments, **options)
    except bench.BenchError as error:
        return {name: None for name in bench.__all__ if getattr(bench, name) in type(error).__mro__}
    return {}


def main():
    task = bench.load_task()
    options = bench.Options(prices="prices.json")
    estimate = bench.estimate(task, ["deepseek-flash"], options=options)
    [model_run] = bench.run(task, "gpt-6-luna", options=options)
    [function_run] = bench.run(task, function=first_line)
    report = bench.report(task)
    objects = [task.documents[0], task, estimate, estimate.models[0], model_run, report]
    functions = [bench.load_task, bench.estimate, bench.run, bench.report, bench.Options]
    no_money = bench.Options(prices="prices.json", max_usd=0)
    seen = {
        "names": {name: None for name in bench.__all__ if hasattr(bench, name)},
        "parameters": {each.__name__: dict.fromkeys(parameters(each)) for each in functions},
        "attributes": {
            kind: {name: None for name in names.split() if hasattr(each, name)}
            for (kind, names), each in zip(ATTRIBUTES.items(), objects)
        },
        "errors": {
            "no such task": error_of(bench.load_task, "nowhere.json"),
            "no money": error_of(bench.run, task, "deepseek-flash", options=no_money),
        },
        "estimate": estimate.to_json(),
        "runs": [model_run.to_json(), function_run.to_json()],
        "report": dict.fromkeys(report.to_json()),
    }
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
