"""What every extractor gives, whatever is behind it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from extraction_bench.calls.attempt import Attempt
from extraction_bench.extractors.answers import Reading
from extraction_bench.tasks.document import Document


class Extraction(NamedTuple):
    reading: Reading
    attempts: Sequence[Attempt] = ()
    finished: bool = True  # False if asking again may help
    error: str | None = None
    first: str | None = None  # the first answer's class, one of replies.CLASSES
    first_status: str | None = None  # its status after local repair, before asking again


# None means that the document was not asked at all, and so gets no record.
Extractor = Callable[[Document], "Extraction | None"]
