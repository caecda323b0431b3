"""A scratch folder in which a task file is written and loaded."""

from extraction_bench.errors import InputError
from extraction_bench.tasks.taskfile import load_task_file
from support import FolderTest

FIELDS = {"issued": {"type": "date"}, "total": {"type": "money"}}


class TaskFileTest(FolderTest):
    def documents(self, *names):
        for name in names:
            self.write(f"documents/{name}", f"Text of {name}")

    def load(self, labels="labels.csv", split=None, **options):
        spec = {"labels": labels, "fields": FIELDS, **options}
        return load_task_file(self.write("task.json", spec), split)

    def refusal(self, *arguments, **options):
        with self.assertRaises(InputError) as raised:
            self.load(*arguments, **options)
        return str(raised.exception)


def plain_labels(task):
    return {
        id: {name: task.fields[name].canonical(claims) for name, claims in cells.items()}
        for id, cells in task.labels.items()
    }


def ids_of(task):
    return [document.id for document in task.documents]
