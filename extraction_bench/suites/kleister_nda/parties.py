"""The parties to an agreement, found by the shape of their names in its opening."""

from __future__ import annotations

import re
from collections.abc import Iterator

_OPENING = 1500  # characters
_MOST_PARTIES = 2

# The labels spell these legal forms one way, whatever the document prints.
_SHORT_FORMS = {
    "inc": "Inc.",
    "incorporated": "Inc.",
    "ltd": "Ltd.",
    "limited": "Ltd.",
    "corp": "Corp.",
    "co": "Co.",
    "llc": "LLC",
    "llp": "LLP",
    "lp": "LP",
    "plc": "PLC",
    "nv": "N.V.",
}
_LEGAL_FORM = (
    r"(?:(?i:inc(?:orporated)?|ltd|l\.?l\.?[cp]|l\.?p|plc)|Limited|LIMITED|Corp(?:oration)?"
    r"|CORP(?:ORATION)?|Co(?:mpany)?|CO(?:MPANY)?|Bank|BANK|Bancorp|N\.V|AG|ASA)(?![\w-])\.?"
)
_WORD = r"(?:[a-z]?[A-Z][\w’'./-]*|&|\d|and(?= Company))"
_COMPANY = re.compile(
    rf"(?<![\w’'.-])(?:{_WORD} ){{0,5}}{_WORD}(?: ?,)? {_LEGAL_FORM}(?:,? {_LEGAL_FORM})?"
)
# Words of headings and addresses, which run into a name when line breaks are lost.
_BEFORE_A_NAME = re.compile(
    r"^.*(?:\b(?:agreement|exhibit|confidential|between|parties|whereas|with|by|of|for|to"
    r"|and(?! company)|dear|logo|version|copy|release|officer|ceo|president|director)[.:]?"
    r"|\d[\d.]+|[a-z]{5}\.) ",
    re.IGNORECASE,
)
_NO_NAME = re.compile(
    r"(?:^|\b(?:the|this|an?|each|any|such|delaware|general|parent|liability) )"
    r"(?:company|corporation|bank|limited|co|inc|llc)\b",
    re.IGNORECASE,
)

_PERSON = r"([A-Z][A-Za-z]*\.?(?: [A-Z]\.?| [A-Z][A-Za-z]+)? [A-Z][A-Za-z’'-]+)"
_ROLE = r"[“\"] ?(?i:employee|executive|you|director|consultant|participant|mr\.|dr\.)"
_PEOPLE = (
    re.compile(rf"{_PERSON}(?: ?,[^()“]{{0,120}})? ?\([^()“\"]{{0,40}}{_ROLE}"),
    re.compile(rf"{_PERSON} ?,? \(?an individual"),
    re.compile(
        rf"(?:and|between) {_PERSON}[^()]{{0,60}}\([^()“\"]{{0,40}}[“\"](?i:(?P<called>\w+))"
    ),
    re.compile(rf"\bI, {_PERSON} ?,"),
)
_SIGNATURE = re.compile(rf"(?<!By: )(?<!By )/s/ ?{_PERSON}")
_NO_PERSON = re.compile(
    r"\b(?:the|inc|llc|company|corporation|agreement|employee|executive|date|name|and|officer"
    r"|street|drive|avenue|road|group|bank|by|plan|information)\b",
    re.IGNORECASE,
)


def find_parties(text: str) -> list[str]:
    """At most two names, since a third is more often an affiliate or adviser than a party."""
    opening = text[:_OPENING]
    introduction = re.search(r"\b(?:between|among)\b", opening)
    introduced = opening[introduction.end() :] if introduction else ""
    companies = [*_companies(introduced), *_companies(opening)] or [*_companies(text)][:1]
    people = [*_people(opening, text)][:1]
    # By first word, since a company's subsidiaries tend to share it.
    distinct: dict[str, str] = {}
    for name in people + companies:
        distinct.setdefault(name.split()[0].lower(), name)
    return list(distinct.values())[:_MOST_PARTIES]


def _companies(text: str) -> Iterator[str]:
    for match in _COMPANY.finditer(text):
        name = _BEFORE_A_NAME.sub("", match[0])
        if not _NO_NAME.search(name) and " " in name:
            *words, form = name.replace(",", " ").split()
            yield " ".join(
                [*words, _SHORT_FORMS.get(form.replace(".", "").lower(), form.strip("."))]
            )


def _people(opening: str, text: str) -> Iterator[str]:
    matches = [match for pattern in _PEOPLE for match in pattern.finditer(opening)]
    if re.search(r"\b(?:my|your|Executive’s|Employee’s) employment", text):
        matches += reversed([*_SIGNATURE.finditer(text)])  # the employee signs last
    for match in matches:
        name, called = match[1], match.groupdict().get("called")
        # An agreement calls a person by their last name, and a company by its first word.
        if not _NO_PERSON.search(name) and (not called or name.lower().endswith(called.lower())):
            yield name
