"""The generated document that `doctor` sends, in the form in which the task's own would go."""

from __future__ import annotations

import os
import re
import struct
import zlib
from collections.abc import Sequence
from dataclasses import replace

from extraction_bench import exact_json
from extraction_bench.files import write_file
from extraction_bench.formats.documents import PDF
from extraction_bench.tasks.cases import files_of
from extraction_bench.tasks.contents import file_document
from extraction_bench.tasks.document import Document, TextSpool
from extraction_bench.workspace.tasks import OpenTask

_PIXELS = 64


def with_trial_document(opened: OpenTask, native: bool) -> OpenTask:
    """A new id each time, so that each check is a real call. All share one ledger and cap."""
    task, folder = opened.task, opened.workspace.folder / "runs" / ".doctor"
    lines = [f"{name}: {exact_json.dumps(field.made_up(1))}" for name, field in task.fields.items()]
    document = Document(os.urandom(6).hex(), TextSpool().add("\n".join(lines)))
    kinds = {
        file.content.media_type
        for own in (task.documents if native else ())
        for file in files_of(own)
    }
    if PDF in kinds or any(kind.startswith("image/") for kind in kinds):
        path = folder / ("trial.pdf" if PDF in kinds else "trial.png")
        write_file(path, _pdf(lines) if PDF in kinds else _blank_png())
        document = file_document(document.id, path)
    inputs = dict.fromkeys(task.documents[0].inputs if task.documents else (), "example")
    # It has one page, whichever pages a prompt asks for.
    prompts = {name: replace(prompt, pages=None) for name, prompt in task.prompts.items()}
    return replace(
        opened,
        task=replace(
            task, documents=[document._replace(inputs=inputs)], labels={}, prompts=prompts
        ),
        workspace=replace(opened.workspace, folder=folder),
    )


def _pdf(lines: Sequence[str]) -> bytes:
    shown = "".join("(" + re.sub(r"[^ -~]|[\\()]", " ", line) + ")'" for line in lines)
    text = f"BT /F 9 Tf 11 TL 30 760 Td {shown} ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        f"<</Length {len(text)}>>\nstream\n{text}\nendstream",
    ]
    body, index = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{index}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n".encode()


def _blank_png() -> bytes:
    header = b"IHDR" + struct.pack(">IIBBBBB", _PIXELS, _PIXELS, 8, 0, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress((b"\0" + b"\xff" * _PIXELS) * _PIXELS)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (header, pixels, b"IEND")
    )
