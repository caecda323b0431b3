"""A user's own command or function as an extractor, here or on any Executor."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from extraction_bench import exact_json
from extraction_bench.calls.attempt import FIRST, Attempt, timestamp
from extraction_bench.errors import InputError, NoTextError, option
from extraction_bench.extractors.answers import Extraction, Reading, nothing_read, read_given
from extraction_bench.extractors.model.repair import repair
from extraction_bench.extractors.model.tolerant_json import strict
from extraction_bench.extractors.process import ProgramOutput, run_process
from extraction_bench.fields.confidence import confidences, with_confidences
from extraction_bench.files import safe_name
from extraction_bench.tasks.cases import Case
from extraction_bench.tasks.contents import file_document
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Task

if TYPE_CHECKING:
    from concurrent.futures import Executor

_TIMED_RUNS = 3
_PLAIN_FILE_NAME = re.compile(r"\w[\w.-]{0,99}")


class Program(Protocol):
    """Picklable, so that it can travel to a worker."""

    def __call__(self, document: Document) -> ProgramOutput: ...


@dataclass(frozen=True)
class Command:
    arguments: tuple[str, ...]
    timeout_s: float

    @classmethod
    def parse(cls, line: str, timeout_s: float) -> Command:
        name = option("command")
        try:
            # A backslash is a path separator on Windows, not an escape.
            arguments = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
        except ValueError as error:
            raise InputError(f"{name}: {str(error).lower()} in {line!r}.") from error
        if not arguments:
            raise InputError(f"{name} is empty. Give one such as 'python extract.py {{file}}'.")
        if operators := {"|", ">", ">>", "<", "&&", "||", "2>&1"}.intersection(arguments):
            raise InputError(
                f"{name} runs no shell, so {min(operators)!r} would reach the program as an "
                "argument. Put the pipeline in a script and name that."
            )
        return cls(tuple(arguments), timeout_s)

    def executable(self) -> Path:
        found = shutil.which(self.arguments[0])
        if found is None:
            raise InputError(
                f"{option('command')}: there is no program {self.arguments[0]!r} that can be run. "
                "Check its path and its execute permission, or start it with its interpreter."
            )
        return Path(found)

    def __call__(self, document: Document) -> ProgramOutput:
        case = document.content
        by_name = any("{file}" in argument for argument in self.arguments)
        folder = case.folder.absolute() if by_name and isinstance(case, Case) else None
        with contextlib.nullcontext(folder) if folder else _as_file(document) as path:
            arguments = [argument.replace("{file}", str(path)) for argument in self.arguments]
            takes_file = arguments != list(self.arguments)
            if os.name == "nt":  # Windows itself finds no .cmd launcher, such as npx
                arguments[0] = shutil.which(arguments[0]) or arguments[0]
            if takes_file:
                return run_process(arguments, None, self.timeout_s)
            with path.open("rb") as stdin:
                return run_process(arguments, stdin, self.timeout_s)


@dataclass(frozen=True)
class Function:
    function: Callable[[Document], Any]

    def __call__(self, document: Document) -> ProgramOutput:
        started = time.monotonic()
        try:
            result = self.function(document)
            text = result if isinstance(result, str) else exact_json.dumps(_plain(result))
        except NoTextError:
            raise
        except Exception as error:  # the user's code; its document fails, and the run goes on
            return ProgramOutput(
                "", time.monotonic() - started, f"{type(error).__name__}: {error}"[:500]
            )
        return ProgramOutput("" if result is None else text, time.monotonic() - started)


def _plain(value: Any) -> Any:
    if hasattr(value, "model_dump"):  # a Pydantic model
        value = value.model_dump()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    return value.isoformat() if hasattr(value, "isoformat") else value


@contextlib.contextmanager
def _as_file(document: Document) -> Iterator[Path]:
    if document.content.path is not None:
        yield document.content.path.absolute()  # so that no name can pass for an option
    else:
        with _temporary_file(document.id, document.suffix, document.content.data()) as path:
            yield path


@contextlib.contextmanager
def _temporary_file(document_id: str, suffix: str, data: bytes) -> Iterator[Path]:
    stem = document_id if _PLAIN_FILE_NAME.fullmatch(document_id) else safe_name(document_id)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, stem.removesuffix(suffix) + suffix)
        path.write_bytes(data)
        yield path


def _work(program: Program, timing: bool, id: str, suffix: str, data: bytes) -> ProgramOutput:
    """Takes the document's bytes, so that a worker needs none of our files."""
    with _temporary_file(id, suffix, data) as path:
        return _run(program, file_document(id, path), timing)


def _run(program: Program, document: Document, timing: bool) -> ProgramOutput:
    warm_up = program(document)
    if not timing or warm_up.error:
        return warm_up
    timed = []
    for _ in range(_TIMED_RUNS):
        output = program(document)
        if output.error:
            return output
        if output.text != warm_up.text:
            return output._replace(error="the output differs between runs of the same document")
        timed.append(output.seconds)
    return warm_up._replace(seconds=statistics.median(timed))


@dataclass(frozen=True)
class ProgramExtractor:
    task: Task
    program: Program
    hide_keys: Callable[[str], str]
    timing: bool = False
    executor: Executor | None = None

    def __call__(self, document: Document) -> Extraction:
        fields, started = self.task.fields, timestamp()
        try:
            output = self._output(document)
        except NoTextError as error:
            return Extraction(nothing_read(fields, str(error)), error=str(error))
        text, problem = self.hide_keys(output.text), output.error and self.hide_keys(output.error)
        attempt = Attempt(
            os.urandom(8).hex(),
            FIRST,
            started,
            settled=True,
            answered=problem is None,
            latency_s=round(output.seconds, 4),
            # Where the output is the answer itself, the record need not hold it twice.
            reply=None if self.task.text_field and not problem else text,
            error=problem,
            exit_status=output.exit_status,
            stderr=output.stderr and self.hide_keys(output.stderr),
        )
        if problem:
            return Extraction(nothing_read(fields, problem), [attempt], False, problem)
        return Extraction(self._read(text), [attempt])

    def _read(self, text: str) -> Reading:
        if self.task.text_field:
            return read_given(self.task.fields, {self.task.text_field: text})
        fields = self.task.fields
        given, dropped, _ = repair(text, fields, cut_off=False)
        if "confidence" in text.lower() and (whole := strict(text)) and type(whole.value) is dict:
            given = with_confidences(given, confidences(whole.value, fields), fields)
        return read_given(fields, given, dropped)

    def _output(self, document: Document) -> ProgramOutput:
        if self.executor is None or isinstance(document.content, Case):  # a worker takes one file
            return _run(self.program, document, self.timing)
        file = document.id, document.suffix, document.data
        try:
            return self.executor.submit(_work, self.program, self.timing, *file).result()
        except NoTextError:
            raise
        except Exception as error:  # a lost worker or pool; the next start asks again
            return ProgramOutput(
                "", 0.0, f"the executor failed: {type(error).__name__}: {error}"[:500]
            )
