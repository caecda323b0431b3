"""The generateContent format."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from extraction_bench.providers import faults
from extraction_bench.providers.exchange import Attachment, Fault, FaultKind, Finish, Reply, Usage
from extraction_bench.providers.reading import arguments_text, at, objects_at, text_at, token_counts
from extraction_bench.providers.wire.base import (
    EXAMPLE_RESULT,
    TOOL,
    TOOL_DESCRIPTION,
    Json,
    Wire,
    base64_text,
)

_FINISHES = {
    reason: finish
    for finish, reasons in {
        Finish.FINISHED: "STOP",
        Finish.CUT_OFF: "MAX_TOKENS CONTINUATION",
        Finish.REFUSED: "SAFETY RECITATION LANGUAGE BLOCKLIST PROHIBITED_CONTENT SPII ESCALATION "
        "MODEL_ARMOR IMAGE_SAFETY IMAGE_PROHIBITED_CONTENT IMAGE_RECITATION",
        Finish.BAD_STRUCTURE: "MALFORMED_FUNCTION_CALL MALFORMED_RESPONSE UNEXPECTED_TOOL_CALL "
        "TOO_MANY_TOOL_CALLS MISSING_THOUGHT_SIGNATURE",
    }.items()
    for reason in reasons.split()
}
_FAULTS = {
    "OTHER": FaultKind.TRANSIENT,
    "FINISH_REASON_UNSPECIFIED": FaultKind.TRANSIENT,
    "PUP_LIMITED_DISABLED": FaultKind.BAD_KEY,  # the account is restricted
}


class GenerateContent(Wire):
    turns_key = "contents"
    own_path = r"/v1(beta)?(/models)?$"
    models_path = "/v1beta/models?pageSize=1000"
    models_cursor = "pageToken"

    @staticmethod
    def listed_models(document: Json) -> tuple[list[str], str]:
        names = [text_at(m, "name").removeprefix("models/") for m in objects_at(document, "models")]
        return names, text_at(document, "nextPageToken")

    def path(self) -> str:
        model = quote(self.api_name.removeprefix("models/"), safe="")
        # Not the SDK's default of v1, which lacks some names, such as the -latest aliases.
        return f"/v1beta/models/{model}:generateContent"

    def parameters(self, system: str, schema: Mapping[str, Any], limit: int) -> Json:
        config: Json = {"maxOutputTokens": limit}
        parameters: Json = {"generationConfig": config}
        if system:
            parameters["systemInstruction"] = {"parts": [{"text": system}]}
        if self.reasoning == "off":  # only for an older model whose entry allows it
            config["thinkingConfig"] = {"thinkingBudget": 0}
        elif self.reasoning:
            config["thinkingConfig"] = {"thinkingLevel": self.reasoning.upper()}
        if self.mechanism in ("json", "strict"):
            config["responseMimeType"] = "application/json"
        if self.mechanism == "strict":
            config["responseJsonSchema"] = schema
        if self.uses_tool:
            tool = {"name": TOOL, "description": TOOL_DESCRIPTION, "parametersJsonSchema": schema}
            forced = {"mode": "ANY", "allowedFunctionNames": [TOOL]}
            calling = forced if self.can_force_tool else {"mode": "AUTO"}
            parameters["tools"] = [{"functionDeclarations": [tool]}]
            parameters["toolConfig"] = {"functionCallingConfig": calling}
        return parameters

    def user_turn(self, text: str, files: Sequence[Attachment] = ()) -> Json:
        words = [{"text": text}] if text.strip() or not files else []
        return {"role": "user", "parts": [*map(self.file_part, files), *words]}

    def file_part(self, file: Attachment) -> Json:
        return {"inlineData": {"mimeType": file.media_type, "data": base64_text(file)}}

    def model_turn(self, text: str) -> Json:
        return {"role": "model", "parts": [{"text": text}]}

    def call_turns(self, call_id: str, arguments: Mapping[str, Any]) -> list[Json]:
        result = {"name": TOOL, "response": {"output": EXAMPLE_RESULT}}
        return [
            {"role": "model", "parts": [{"functionCall": {"name": TOOL, "args": arguments}}]},
            {"role": "user", "parts": [{"functionResponse": result}]},
        ]

    def sampling_parameters(self, sampling: Mapping[str, float]) -> Json:
        return {"generationConfig": {k.replace("_p", "P"): v for k, v in sampling.items()}}

    def feedback_turns(self, earlier: Json, feedback: str) -> list[Json]:
        parts = objects_at(objects_at(earlier, "candidates")[0], "content", "parts")
        said = [{"role": "model", "parts": parts}] if parts else []
        results: list[Json] = [
            {
                "functionResponse": {
                    "name": call.get("name", TOOL),
                    **({"id": call["id"]} if call.get("id") else {}),
                    "response": {"error": feedback},
                }
            }
            for call in _calls(parts)
        ]
        return [*said, {"role": "user", "parts": results or [{"text": feedback}]}]

    def usage(self, document: Json) -> Usage | None:
        usage = document.get("usageMetadata")
        details = ("cachedContent", "toolUsePrompt", "candidates", "thoughts", "total")
        counts = token_counts(
            (at(usage, "promptTokenCount"),), tuple(at(usage, f"{d}TokenCount") for d in details)
        )
        if counts is None:
            return None
        sent, read, tools, answer, thoughts, total = counts
        if sent == 0 or read > sent:
            return None
        answer = max(answer, total - sent - tools - thoughts)
        return Usage(sent - read + tools, read, 0, 0, answer, thoughts)

    def reply(self, document: Json, usage: Usage | None) -> Reply | Fault | None:
        candidates = objects_at(document, "candidates")
        if not candidates:
            block = text_at(document, "promptFeedback", "blockReason")
            return faults.gave_up(f"blocked, {block}", usage, FaultKind.BLOCKED) if block else None
        reason = text_at(candidates[0], "finishReason")
        if reason in _FAULTS:
            return faults.gave_up(reason, usage, _FAULTS[reason])
        parts = objects_at(candidates[0], "content", "parts")
        calls = _calls(parts)
        said = "".join(text_at(part, "text") for part in parts if not part.get("thought"))
        return Reply(
            arguments_text(calls[0].get("args")) if calls else said,
            _FINISHES.get(reason, Finish.STOPPED),
            reason,
            bool(calls),
            usage,
            text_at(document, "modelVersion") or None,
        )


def _calls(parts: list[Json]) -> list[Json]:
    return [part["functionCall"] for part in parts if isinstance(part.get("functionCall"), dict)]
