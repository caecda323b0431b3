"""Execution accuracy: a program is right when running it gives exactly the gold answer."""

from __future__ import annotations

from extraction_bench.scoring.tally import Cell, Counts, Tally
from extraction_bench.suites.finqa.programs import ProgramError, run_program, show_value
from extraction_bench.suites.outputs import text_of
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Cells, Task

FIELD = "program"


class FinqaScorer:
    """Both metrics are shares of all questions, answered or not."""

    name = "finqa-1"
    by_cells = False
    headline = "execution_accuracy"
    metrics = (headline, "programs_that_run")

    def tally(self, task: Task, document: Document, answer: Cells) -> Tally:
        reference = task.references[document.id]
        program = text_of(task, answer)
        try:
            result = run_program(program, reference["table"])
        except ProgramError as error:
            runs, right, note = False, False, str(error) if program else "there is no program"
        else:
            runs, right = True, result == reference["answer"]
            note = f"it gives {show_value(result)}, and the answer is {reference['answer']}"
        cell = Cell(answer.get(FIELD, ()), Counts(int(right), int(bool(program)), 1))
        ratios = {"execution_accuracy": (int(right), 1), "programs_that_run": (int(runs), 1)}
        return Tally(ratios, {FIELD: cell}, note="" if right else note)
