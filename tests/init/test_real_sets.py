"""Four public data sets go from `init` to a report, and their own labels score 1.0."""

import json
import lzma
import random
import shutil
from datetime import date

from support import DATA, FolderTest, needs_data, needs_module

CREDIT = DATA / "extractbench/dataset/finance/credit_agreement"
SWIMMING = DATA / "extractbench/dataset/sport/swimming"


def leaves_of(value):
    if isinstance(value, (dict, list)):
        return sum(map(leaves_of, value.values() if isinstance(value, dict) else value))
    return value not in (None, "NOT_FOUND")


def shuffled(value, chance):
    if isinstance(value, list):
        return chance.sample([shuffled(item, chance) for item in value], len(value))
    if isinstance(value, dict):
        return {key: shuffled(item, chance) for key, item in value.items()}
    return value


def change_a_time(value):
    """Change the first swimmer's time, and say whether there was one."""
    if isinstance(value, dict) and isinstance(value.get("time"), str):
        value["time"] = "59:59.99"
        return True
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(map(change_a_time, inner))


def total(run, count):
    return sum(field[count] for field in run["fields"].values())


@needs_data
class RealSetsTest(FolderTest):
    def init(self, *flags):
        draft = self.bench_json("init", "set", *flags)
        self.assertIsNone(draft["problems"])
        return draft["task"], "\n".join(draft["unsure"])

    def reported(self, documents, leaves, **predictions):
        """Each predictions file's entry in the report, once `own` is shown to be all right."""
        for name, path in predictions.items():
            self.last_run = self.bench(
                "run", "--task", "set", "--predictions", path, "--name", name
            )
        results = self.bench_json("report", "--task", "set")
        runs = {run["model"]: run for run in results["runs"]}
        own = runs["own"]
        self.assertEqual((own["done"], own["score"], total(own, "right")), (documents, 1, leaves))
        return runs

    def copy(self, source, pattern="*"):
        (self.folder / "set").mkdir()
        for path in source.glob(pattern):
            shutil.copyfile(path, self.folder / "set" / path.name)

    def golds(self):
        ids = (pdf.stem for pdf in self.folder.glob("set/*.pdf"))
        return {id: json.loads(self.read(f"set/{id}.gold.json")) for id in sorted(ids)}

    def test_sroie_receipts(self):
        for box in (DATA / "sroie/data/box").iterdir():
            lines = box.read_text(encoding="utf-8").splitlines()
            self.write(f"set/docs/{box.stem}.txt", "\n".join(r.split(",", 8)[-1] for r in lines))
            key = DATA / f"sroie/data/key/{box.stem}.json"
            self.write(f"set/key/{key.name}", key.read_bytes())
        task, unsure = self.init()
        self.assertEqual(
            task["fields"],
            {
                "company": {"type": "name", "match": "loose"},
                "date": {"type": "date", "date_order": "dmy"},
                "address": {"type": "text", "match": "loose"},
                "total": {"type": "money"},
            },
        )
        self.assertRegex(unsure, r"none is month-first but .*'12/28/2017' \(id 013\)")
        self.reported(60, 60 * 4 - 1, own="set/key")
        self.assertRegex(self.last_run.stderr, "'12/28/2017' can only be read month first")
        [record] = self.folder.glob("set/runs/own*/docs/013.json")
        self.assertEqual(json.loads(record.read_bytes())["answer"]["date"], "2017-12-28")

        del task["fields"]["date"]["date_order"]
        self.write("set/task.json", task)
        refusal = self.bench("estimate", "--task", "set", status=2).stderr
        self.assertRegex(refusal, r"\d+\.json: column 'date'.*Set \"date_order\"")

    @needs_module("pypdfium2")
    def test_credit_agreements_with_their_schema(self):
        self.copy(CREDIT / "pdf+gold")
        task, unsure = self.init("--schema", CREDIT / "credit_agreement-schema.json")
        self.assertEqual(task["absent"], ["NOT_FOUND"])
        self.assertIn("skipped (7)", unsure)
        self.reported(3, leaves_of(self.golds()), own="set")

    @needs_module("pypdfium2")
    def test_swimming_table_1_with_its_schema(self):
        self.copy(SWIMMING / "pdf+gold", "*table1*")
        self.init("--schema", SWIMMING / "swimming-schema.json")
        self.check_order_and_one_leaf()

    @needs_module("pypdfium2")
    def test_swimming_with_one_event_in_a_list_and_with_two(self):
        self.copy(SWIMMING / "pdf+gold", "*table[12]*")
        self.init("--schema", SWIMMING / "swimming-schema.json")
        [(id, gold)] = [item for item in self.golds().items() if "events" in item[1]]
        self.write(f"set/{id}.gold.json", {**gold, "events": gold["events"] * 2})
        refusal = self.bench("report", "--task", "set", status=2).stderr
        self.assertIn("'events' is no field of the task, but has some inside it", refusal)

    def test_swimming_tables_2_to_5_with_inferred_fields(self):
        self.copy(SWIMMING / "pdf+gold", "*table[2-5]*")
        self.assertEqual(list(self.init()[0]["fields"]), ["championship", "events"])
        self.check_order_and_one_leaf()

    def check_order_and_one_leaf(self):
        golds = self.golds()
        answers, leaves = shuffled(golds, random.Random(1)), leaves_of(golds)
        self.assertNotEqual(answers, golds)
        mixed = self.write("mixed.json", answers)
        self.assertTrue(change_a_time(answers))
        changed = self.write("changed.json", answers)
        runs = self.reported(len(golds), leaves, own="set", mixed=mixed, changed=changed)
        self.assertEqual(runs["mixed"]["fields"], runs["own"]["fields"])
        counts = [total(runs["changed"], name) for name in ("right", "wrong", "missed", "invented")]
        self.assertEqual(counts, [leaves - 1, 1, 0, 0])
        self.assertAlmostEqual(runs["changed"]["score"], (leaves - 1) / leaves)

    @needs_module("openpyxl", "pypdfium2")
    def test_kleister_pdfs_with_labels_in_a_workbook(self):
        import openpyxl

        source = DATA / "kleister-nda"
        self.copy(source / "documents")
        with lzma.open(source / "dev-0/in.tsv.xz", "rt", encoding="utf-8") as file:
            names = [line.partition("\t")[0] for line in file]
        keys = ["party", "effective_date", "jurisdiction", "term"]
        book = openpyxl.Workbook()
        book.active.append(["File", "Party", "Effective date", "Jurisdiction", "Term"])
        expected = (source / "dev-0/expected.tsv").read_text(encoding="utf-8").splitlines()
        leaves = 0
        for name, line in zip(names, expected):
            if (self.folder / "set" / name).exists():
                pairs = [pair.split("=") for pair in line.split()]
                row = ["; ".join(v.replace("_", " ") for k, v in pairs if k == key) for key in keys]
                row[1] = row[1] and date.fromisoformat(row[1])
                book.active.append([name, *row])
                leaves += len(pairs)
        book.save(self.folder / "set/labels.xlsx")
        self.assertEqual(
            self.init()[0]["fields"],
            {
                "party": {"type": "name", "many": True, "match": "loose"},
                "effective_date": {"type": "date"},
                "jurisdiction": {"type": "text", "match": "loose"},
                "term": {"type": "duration"},
            },
        )
        estimate = self.bench("estimate", "--task", "set")
        self.assertEqual(estimate.stderr, "")  # so every PDF has text
        self.reported(10, leaves, own="set/labels.xlsx")
