"""Make the fixture with a checkout of release 0.1.0 (commit 869d4b2) and its simulator.

    cd tests && python3 -m compatibility.record PATH/TO/THAT/CHECKOUT

Run it only to add a scenario, and never on newer code: the fixture stands for what users have.
"""

import csv
import json
import platform
import re
import shutil
import sys
import tempfile
from pathlib import Path

from compatibility import scenarios
from compatibility.scenarios import FIXTURE, SCENARIOS, User

NUMBERS = (1, 2, 3, 4)
BUYERS = ("Acme Ltd", "Müller GmbH", "Łódź Paper SA", "Birch Inc")
FIELDS = {
    "order_no": {"type": "identifier", "critical": True, "description": "As printed."},
    "buyer": {"type": "name"},
    "placed": {"type": "date"},
    "total": {"type": "money"},
    "terms": {
        "type": "object",
        "fields": {
            "rush": {"type": "boolean"},
            "by": {"type": "enum", "values": ["air", "sea"]},
            "credit": {"type": "duration"},
            "tax": {"type": "percent"},
            "boxes": {"type": "number"},
            "marks": {"type": "text", "many": True},
        },
    },
}
LINE = {"item": {"type": "text"}, "amount": {"type": "money"}}
EVIDENCE_FIELDS = {
    "total": {"type": "money"},
    "lines": {"type": "object", "many": True, "fields": LINE},
}
MODELS = (
    "gpt-6-luna gpt-6-sol claude-haiku-4-5 claude-sonnet-5 deepseek-flash gemini-3.5-flash-lite"
)
POLICY = {
    "critical": ["buyer"],
    "max_critical_errors": 0,
    "min": {"f1": 0.5},
    "min_field_f1": {"*": 0.1},
    "max_drop": {"f1": 0.01},
    "max_field_drop": 0.2,
    "max_category_drop": 0.2,
    "beyond_noise": False,
}
SCRIPT = """#!/bin/sh
touch called.log
read -r _ number < "$1"
echo "{\\"order_no\\": \\"000$number\\"}"
"""
BENCH_COMMANDS = (
    "demo init estimate all run report label check compare snapshot audit models fetch merge "
    "serve sql program"
)


def text(n):
    return (
        f"Order {n}\nNo. 000{n}\nBuyer: {BUYERS[n - 1]}\nPlaced 2024-03-1{n}\nBolts {n}0.00\n"
        f"Nuts {n}.50\nTotal {n}{n}.50\nRush, by air, 30 days, 20% tax, {n} boxes, fragile\n"
    )


def truth(n):
    credit = {"number": 30, "unit": "days"}
    terms = {
        "rush": True,
        "by": "air",
        "credit": credit,
        "tax": 20,
        "boxes": n,
        "marks": ["fragile"],
    }
    values = [f"000{n}", BUYERS[n - 1], f"2024-03-1{n}", f"{n}{n}.50", terms]
    return dict(zip(FIELDS, values))


def amounts(n, claim):
    """The evidence task's answer, with `claim(value, line)` for each value."""
    lines = [
        {"item": claim(item, f"{item} {amount}"), "amount": claim(amount, f"{item} {amount}")}
        for item, amount in (("Bolts", f"{n}0.00"), ("Nuts", f"{n}.50"))
    ]
    return {"total": claim(f"{n}{n}.50", f"Total {n}{n}.50"), "lines": lines}


def quoted(value, line):
    scale = {"scale": "units"} if value[0].isdigit() else {}
    return {"value": value, "quote": line, **scale}


def respond(call):
    """Mostly right answers, with a shared error, a fence, a poor value and a cut-off among them."""
    from extraction_bench.simulator.actions import Answer

    n = int(re.search(r"Order (\d)", call.document)[1])
    if '"quote"' in json.dumps(call.body).replace("\\", ""):
        answer = amounts(n, quoted)
        if n == 2:
            answer["total"]["quote"] = "Not in the document 22.50"
        return Answer(answer, cached_tokens=20)
    answer = truth(n)
    if n == 2:
        answer["total"] = "99.00"
    if n == 3 and call.model == "deepseek-flash":
        return Answer(f"```json\n{json.dumps(answer)}\n```")
    poor = {("gpt-6-sol", 3), ("deepseek-flash", 4), ("claude-haiku-4-5", 1)}
    if (call.model, n) in poor and not call.is_feedback:
        answer["placed"] = "soon"
    if n == 4 and call.max_output_tokens == 900:
        return Answer(json.dumps(answer)[:50], finish="cut_off")
    return Answer(answer, reasoning_tokens=10 if call.thinks else 0)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, list):
        content = "".join(json.dumps(row) + "\n" for row in content)
    elif isinstance(content, dict):
        content = json.dumps(content, indent=1, ensure_ascii=False) + "\n"
    path.write_bytes(content.encode("utf-8"))


def write_inputs(folder):
    task = {"name": "orders", "instructions": "Read the order.", "documents": "docs"}
    task["fields"] = FIELDS
    rates = {"input": 2, "output": 10, "cache_read": 0.5, "cache_write": 2.5}
    models = dict.fromkeys(MODELS.split(), rates)
    files = {
        "task.json": {**task, "labels": "labels.jsonl", "groups": ["region"]},
        "drafted.json": {**task, "labels": "labels-to-check.csv"},
        "labels.jsonl": [{"id": f"order-{n}", "region": "ab"[n % 2], **truth(n)} for n in NUMBERS],
        "vendor.csv": "id,order_no,total\n"
        + "".join(f"order-{n},000{n},{n}{n}.50\n" for n in NUMBERS),
        "prices.json": {
            "format": 1,
            "models": {**models, "azure/orders": {"provider": "azure", **rates}},
        },
        "policy.json": POLICY,
        "schema.json": {"type": "object", "properties": {"total": {"type": "number"}}},
        "extract.sh": SCRIPT,
        "evidence/task.json": {
            "name": "order-lines",
            "evidence": True,
            "documents": "docs",
            "labels": "labels.jsonl",
            "fields": EVIDENCE_FIELDS,
            "checks": ["total = sum(lines.amount)"],
        },
        # Ids that are not safe file names, whose records have a hash in their names.
        "evidence/labels.jsonl": [
            {"id": f"Order {n}", **amounts(n, lambda value, _: value)} for n in (1, 2)
        ],
        "evidence/cited.jsonl": [
            {"id": "Order 1", **amounts(1, lambda value, _: value)},
            {"id": "Order 2", **amounts(2, quoted)},
        ],
        **{f"docs/order-{n}.txt": text(n) for n in NUMBERS},
        **{f"evidence/docs/Order {n}.txt": text(n) for n in (1, 2)},
    }
    for name, content in files.items():
        write(folder / name, content)
    (folder / "extract.sh").chmod(0o755)


def fill_in(sheet, column, value):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with sheet.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows({**row, column: value(row)} for row in rows)


def make_workspace(user):
    def run(command, expected=0):
        status, _, stderr = user.run(command)
        assert status == expected, f"{command}\n{stderr}"

    write_inputs(user.folder)
    for command in scenarios.FINISHED_RUNS:
        run(command)
    run("snapshot gpt-6-luna baseline.json")
    run("snapshot claude-haiku-4-5 evidence/baseline.json --task evidence")
    run("report")
    run("label")
    fill_in(user.folder / "corrections.csv", "decision", lambda row: "accept")
    sheet = user.folder / "labels-to-check.csv"
    fill_in(sheet, "checked", lambda row: "yes" if row["value"] else "")
    run(scenarios.COMMAND_RUN)
    run(f"{scenarios.HALF_FINISHED_RUN} --limit 2")
    run("python")
    for command in scenarios.BATCH_RUNS:
        run(command, expected=3)
    run(f"reliability run {scenarios.STUDY}")
    for path in user.folder.glob("runs/*/run.json"):
        write(path, path.read_text(encoding="utf-8").replace(platform.platform(), "Linux"))


def record_scenario(name, release, folder, simulator):
    replies = {}

    def forward(method, path, body, headers):
        address = simulator.url.removeprefix("http://")
        status, reply = scenarios.send(address, method, path, body, headers)
        assert status == 200, reply
        replies[f"{path} {body}"] = reply.replace(address, "HOST")
        return status, reply

    steps = {title: seen for title, seen, _ in scenarios.play(name, release, folder, forward)}
    write(FIXTURE / f"{name.replace(' ', '-')}.json", {"steps": steps, "replies": replies})


def main(release, scratch):
    sys.path.insert(0, str(release))
    from extraction_bench.simulator.server import Simulator

    with Simulator(respond, keys={}, batch_polls=None) as simulator:
        user = User(release, scratch / "workspace", simulator.url)
        make_workspace(user)
        simulator.batches.end()
        shutil.rmtree(FIXTURE, ignore_errors=True)
        outputs = ("results.*", "*.md", "errors", "selection", ".locks", "called.log")
        shutil.copytree(user.folder, FIXTURE / "workspace", ignore=shutil.ignore_patterns(*outputs))
        for name in SCENARIOS:
            record_scenario(name, release, scratch / name, simulator)
    commands = [*BENCH_COMMANDS.split(), *(f"reliability {c}" for c in ("plan", "run", "report"))]
    write(FIXTURE / "flags.json", {each: " ".join(user.flags(each)) for each in commands})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), Path(temporary))
