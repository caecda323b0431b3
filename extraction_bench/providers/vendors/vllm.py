"""vLLM."""

from __future__ import annotations

from extraction_bench.providers.provider import LocalProvider
from extraction_bench.providers.wire.chat import Chat


class VLLM(LocalProvider):
    name = "vllm"
    title = "vLLM"
    base_url = "http://localhost:8000/v1"
    base_variable = "VLLM_BASE_URL"
    key_variables = ("VLLM_API_KEY",)
    wire = Chat
    refuses_long_input = True
