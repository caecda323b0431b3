"""The files that a command names, such as a prompt: editing one starts a new run.

A file that the command itself writes, such as a log, must not. So each run notes which of them
changed during its first call, and those are passed over from then on.
"""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace

from extraction_bench import exact_json
from extraction_bench.extractors.answers import Extraction, Extractor
from extraction_bench.extractors.fingerprints import named_files
from extraction_bench.runs.identity import Identity
from extraction_bench.runs.jobs import OfflineJob
from extraction_bench.runs.store import StoredRun, Workspace
from extraction_bench.tasks.document import Document


def with_named_files(job: OfflineJob, arguments: Sequence[str], workspace: Workspace) -> OfflineJob:
    """The job as the stored run whose files were as they are today, or else as a new run."""
    files = named_files(arguments)
    versions = [
        run for run in workspace.runs() if replace(run.identity, files=None) == job.identity
    ]
    versions.sort(key=lambda run: run.used, reverse=True)
    run = next((run for run in versions if _unchanged(run, files)), None)
    if run is not None:
        identity = run.identity
    else:
        digest = exact_json.digest(files)[:16] if files or versions else None
        identity = replace(job.identity, files=digest)
    details = {**job.details, "files": files}
    if run is not None and "written_files" in run.details:
        return replace(job, identity=identity, details=details)
    extract = _noting_written(job.extract, arguments, files, identity, workspace)
    return replace(job, identity=identity, details=details, extract=extract)


def _unchanged(run: StoredRun, files: Mapping[str, str]) -> bool:
    """A run that has noted no files takes today's as its own."""
    known, written = run.details.get("files", files), run.details.get("written_files", ())
    return all(known.get(name) == files.get(name) for name in {*known, *files}.difference(written))


def _noting_written(
    extract: Extractor,
    arguments: Sequence[str],
    before: Mapping[str, str],
    identity: Identity,
    workspace: Workspace,
) -> Extractor:
    first = threading.Lock()  # never released

    def extract_and_note(document: Document) -> Extraction | None:
        extraction = extract(document)
        if first.acquire(blocking=False):
            run = next(run for run in workspace.runs() if run.identity == identity)
            written = {name for name, _ in before.items() ^ named_files(arguments).items()}
            run.details["written_files"] = sorted(written)
            run.save()
        return extraction

    return extract_and_note
