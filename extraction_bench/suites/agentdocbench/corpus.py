"""AgentDocBench's pinned documents and the reader of their truth."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from extraction_bench.net.downloads import DataStore, Pin
from extraction_bench.suites.conversion import pinned_bytes, pinned_rows

REPOSITORY = "SylphxAI/anymd"
COMMIT = "e97ccc4a2be9c9a71289c4e000e60e953daccaa3"
RELEASE = "agentdocbench-corpus-v1"


class CorpusEntry(NamedTuple):
    id: str
    format: str
    category: str
    sha256: str
    truth_blob: str
    reference_blob: str  # "-" where the document has no reference text

    @property
    def file(self) -> Pin:
        name = f"{self.id}.{self.format}"
        url = f"https://github.com/{REPOSITORY}/releases/download/{RELEASE}/{name}"
        return Pin(f"bench/files/{name}", url, self.sha256)

    @property
    def labels(self) -> list[Pin]:
        """The truth, then the reference text if there is one."""
        blobs = {
            f"bench/truth/{self.id}.json": self.truth_blob,
            f"bench/reference/{self.id}.txt": self.reference_blob,
        }
        base = f"https://raw.githubusercontent.com/{REPOSITORY}/{COMMIT}/"
        return [
            Pin(path, base + path, git_blob=blob) for path, blob in blobs.items() if blob != "-"
        ]


def entries() -> dict[str, CorpusEntry]:
    return {
        row[0]: CorpusEntry(*row) for row in pinned_rows("extraction_bench.suites.agentdocbench")
    }


def read_truth(store: DataStore, entry: CorpusEntry) -> dict[str, Any]:
    truth_file, *text = (pinned_bytes(store, pin).decode() for pin in entry.labels)
    truth = json.loads(truth_file)
    parts = {part: truth.get(part) or [] for part in ("sentences", "order", "tables")}
    return {**parts, "text": "".join(text)}
