"""A gate's verdict as JUnit XML: one test case for each rule."""

from __future__ import annotations

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from extraction_bench.gates.output import headline, notes, spot_table
from extraction_bench.gates.verdict import Ruling, Verdict
from extraction_bench.text import printable, table

_ROWS = 200
_NOT_XML = re.compile("[\ufffe\uffff]")  # beyond what `printable` replaces


def junit_xml(command: str, verdict: Verdict) -> str:
    cases = [_case(command, ruling) for ruling in verdict.rulings]
    return _document(command, cases, "\n".join([headline(verdict), *notes(verdict)]))


def error_xml(command: str, message: str) -> str:
    case = Element("testcase", classname=command, name="verdict")
    SubElement(case, "error", message=message.partition("\n")[0]).text = message
    return _document(command, [case], "No verdict.")


def _case(command: str, ruling: Ruling) -> Element:
    case = Element("testcase", classname=command, name=ruling.title)
    if not ruling.passed:
        header, rows = spot_table(ruling.cells[:_ROWS])
        lines = [ruling.reason, *([table(header, rows, range(len(header)))] if rows else [])]
        if len(ruling.cells) > _ROWS:
            lines.append(f"And {len(ruling.cells) - _ROWS:,} more; --json lists all.")
        SubElement(case, "failure", message=ruling.reason).text = "\n".join(lines)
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
