"""Lists of models, and the paging that lists of batches share with them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from extraction_bench.demo.simulator.call import Json

MODELS = {
    "openai": ("gpt-6-luna", "gpt-6-sol"),
    "anthropic": ("claude-haiku-4-5", "claude-sonnet-5"),
    "deepseek": ("deepseek-flash", "deepseek-v4-pro"),
    "gemini": ("gemini-3.5-flash-lite", "gemini-3.8-flash"),
    "mistral": ("mistral-large-4", "mistral-small-2603"),
}
_PAGE = 20
_GEMINI_PAGE = 50


def page(items: Sequence[Json], query: Mapping[str, str]) -> Json:
    after = query.get("after_id", query.get("after"))
    start = [item["id"] for item in items].index(after) + 1 if after else 0
    end = start + int(query.get("limit", _PAGE))
    data = items[start:end]
    first, last = (data[0]["id"], data[-1]["id"]) if data else (None, None)
    return {"data": data, "has_more": end < len(items), "first_id": first, "last_id": last}


def model_list(provider: str, names: Sequence[str], query: Mapping[str, str]) -> Json:
    if provider == "anthropic":
        same = {"type": "model", "created_at": "2026-01-01T00:00:00Z", "lifecycle": "active"}
        return page([{"id": name, "display_name": name, **same} for name in names], query)
    if provider == "gemini":
        start = int(query.get("pageToken", 0))
        end = start + int(query.get("pageSize", _GEMINI_PAGE))
        methods = {"supportedGenerationMethods": ["generateContent"]}
        models = [{"name": f"models/{name}", **methods} for name in names[start:end]]
        return {"models": models, **({"nextPageToken": str(end)} if end < len(names) else {})}
    data = [{"id": name, "object": "model", "created": 0, "owned_by": provider} for name in names]
    return {"object": "list", "data": data}
