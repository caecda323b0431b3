"""Writes a gate's outcome to the files that CI reads: JUnit XML and a Markdown summary.

They are written whatever the outcome, so that CI never shows an earlier pass, but never over an
input or a file of another kind.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from extraction_bench.errors import InputError, raise_problems
from extraction_bench.files import cannot_write
from extraction_bench.gates.output import (
    MORE,
    error_markdown,
    findings_table,
    headline,
    notes,
    paired_text,
    summary_markdown,
)
from extraction_bench.gates.run_finder import RunFinder
from extraction_bench.gates.verdict import RuleResult, Verdict
from extraction_bench.text import printable, table

_ROWS = 200
_NOT_XML = re.compile("[\ufffe\uffff]")  # beyond what `printable` replaces
# For each flag: how its file is opened, the suffixes that an existing one may have, and its start.
_FILES = {
    "junit": ("wb", re.compile(".*"), re.compile(rb"(<\?xml[^>]*>)?\s*<testsuite")),
    "summary": ("ab", re.compile(r"|\.(md|markdown|txt|log)"), re.compile(rb'(?!\W*\{\W*")')),
}


class CiFiles:
    def __init__(
        self,
        command: str,
        junit: Path | None = None,
        summary: Path | None = None,
        inputs: Sequence[Path] = (),
    ) -> None:
        self._command = command
        self._outputs = {flag: path for flag, path in zip(_FILES, (junit, summary)) if path}
        self._inputs = list(inputs)

    def record(
        self,
        make_finder: Callable[[], RunFinder],
        gate: Callable[[RunFinder], Verdict],
        notify: Callable[[str], None],
    ) -> Verdict:
        """Run a gate, and write its verdict or its error."""
        try:
            if len(set(map(os.path.realpath, self._outputs.values()))) < len(self._outputs):
                del self._outputs["summary"]
                raise InputError("--junit and --summary name one file. Give each its own.")
            finder = make_finder()
            try:
                verdict = gate(finder)
            finally:
                self._inputs += finder.task_files()
            raise_problems(self._drop_unsafe_outputs())
        except BaseException as error:  # a cancelled job has no verdict either
            for problem in self.write_no_verdict(str(error) or "Interrupted."):
                notify(f"error: {problem}")
            raise
        self._write(_junit_xml(self._command, verdict), summary_markdown(verdict))
        return verdict

    def write_no_verdict(self, message: str) -> list[str]:
        """Returns why any output was left alone."""
        problems = self._drop_unsafe_outputs()
        message = "\n".join([message, *problems])
        self._write(_error_xml(self._command, message), error_markdown(message))
        return problems

    def _drop_unsafe_outputs(self) -> list[str]:
        """Returns a message for each."""
        unsafe = [flag for flag, path in self._outputs.items() if self._is_unsafe(flag, path)]
        return [
            f"--{flag} {self._outputs.pop(flag)}: this is an input or another kind of file, so it "
            "is left alone. Name another file."
            for flag in unsafe
        ]

    def _is_unsafe(self, flag: str, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        if any(os.path.isfile(folder / "run.json") for folder in list(real.parents)[:2]):
            return True
        if not os.path.isfile(path) or not path.stat().st_size:
            return os.path.isdir(path)
        if any(os.path.exists(other) and path.samefile(other) for other in self._inputs):
            return True
        _, suffixes, start = _FILES[flag]
        with path.open("rb") as file:
            return not (suffixes.fullmatch(real.suffix.lower()) and start.match(file.read(200)))

    def _write(self, junit: str, summary: str) -> None:
        for flag, path in self._outputs.items():
            # A blank line separates a summary from what an earlier step left there.
            text = junit if flag == "junit" else f"\n{summary}"
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open(_FILES[flag][0]) as file:
                    file.write(text.encode("utf-8"))
            except OSError as error:
                raise cannot_write(path, error) from error


def _junit_xml(command: str, verdict: Verdict) -> str:
    """One test case for each rule."""
    cases = [_case(command, result) for result in verdict.rules]
    lines = [headline(verdict), paired_text(verdict), *notes(verdict)]
    return _document(command, cases, "\n".join(filter(None, lines)))


def _error_xml(command: str, message: str) -> str:
    case = Element("testcase", classname=command, name="verdict")
    SubElement(case, "error", message=message.partition("\n")[0]).text = message
    return _document(command, [case], "No verdict.")


def _case(command: str, result: RuleResult) -> Element:
    case = Element("testcase", classname=command, name=result.title)
    if not result.passed:
        header, rows = findings_table(result.cells[:_ROWS])
        lines = [result.reason, *([table(header, rows, range(len(header)))] if rows else [])]
        if len(result.cells) > _ROWS:
            lines.append(MORE.format(len(result.cells) - _ROWS))
        SubElement(case, "failure", message=result.reason).text = "\n".join(lines)
    return case


def _document(command: str, cases: Sequence[Element], output: str) -> str:
    counts = {
        "tests": str(len(cases)),
        "failures": str(sum(case.find("failure") is not None for case in cases)),
        "errors": str(sum(case.find("error") is not None for case in cases)),
    }
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", {"name": f"extraction-bench {command}", **counts})
    suite.extend(cases)
    SubElement(suite, "system-out").text = output
    indent(root)
    # XML has no way to hold a control character, so each is spelt out.
    body = _NOT_XML.sub("\ufffd", printable(tostring(root, encoding="unicode")))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'
