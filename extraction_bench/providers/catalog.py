"""The providers: where each is, how it takes a key, and how it departs from its wire format."""

from __future__ import annotations

from typing import NamedTuple

from extraction_bench.providers.exchange import MECHANISMS


class Provider(NamedTuple):
    name: str
    title: str
    base_url: str | None
    base_variable: str | None
    key_variables: tuple[str, ...]  # in order of preference
    needs_key: bool = True
    key_header: str = "Authorization"
    protocol: str = "chat"
    mechanisms: tuple[str, ...] = MECHANISMS
    default_mechanism: str = "strict"
    limit_parameter: str = "max_tokens"
    # How Chat forces a tool: "named", "required", or None where the choice is not supported.
    tool_choice: str | None = "named"
    # An upper bound on input tokens that are billed but are not in the request.
    hidden_tokens: int = 400
    # What a cache write costs, as a multiple of input, where an entry does not say.
    cache_write_factor: float = 1.0
    free: bool = False
    self_hosted: bool = False


def _local(name: str, title: str, base_url: str, tool_choice: str | None) -> Provider:
    return Provider(
        name,
        title,
        base_url,
        f"{name.upper()}_BASE_URL",
        (f"{name.upper()}_API_KEY",),
        needs_key=False,
        tool_choice=tool_choice,
        free=True,
        self_hosted=True,
    )


_ALL = (
    Provider(
        "openai",
        "OpenAI",
        "https://api.openai.com/v1",
        "OPENAI_BASE_URL",
        ("OPENAI_API_KEY",),
        limit_parameter="max_completion_tokens",
        cache_write_factor=1.25,
    ),
    Provider(
        "anthropic",
        "Anthropic",
        "https://api.anthropic.com",
        "ANTHROPIC_BASE_URL",
        ("ANTHROPIC_API_KEY",),
        key_header="x-api-key",
        protocol="messages",
        mechanisms=("prompt", "tool", "strict"),
        default_mechanism="tool",
        hidden_tokens=800,
        cache_write_factor=1.25,
    ),
    Provider(
        "deepseek",
        "DeepSeek",
        "https://api.deepseek.com",
        "DEEPSEEK_BASE_URL",
        ("DEEPSEEK_API_KEY",),
        default_mechanism="json",
    ),
    Provider(
        "gemini",
        "Gemini",
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        key_header="x-goog-api-key",
        protocol="gemini",
    ),
    Provider(
        "azure",
        "Azure OpenAI",
        None,
        "AZURE_OPENAI_ENDPOINT",
        ("AZURE_OPENAI_API_KEY",),
        key_header="api-key",
        limit_parameter="max_completion_tokens",
        cache_write_factor=1.25,
    ),
    Provider(
        "openrouter",
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_BASE_URL",
        ("OPENROUTER_API_KEY",),
        hidden_tokens=800,  # it may pass the call to Anthropic
    ),
    _local("ollama", "Ollama", "http://localhost:11434/v1", None),
    _local("vllm", "vLLM", "http://localhost:8000/v1", "named"),
    _local("llamacpp", "llama.cpp", "http://127.0.0.1:8080/v1", "required"),
    Provider(
        "compatible",
        "an OpenAI-compatible server",
        None,
        None,
        ("OPENAI_API_KEY",),
        needs_key=False,
        tool_choice="required",  # the one form that every server with forcing understands
        hidden_tokens=800,
        self_hosted=True,
    ),
)
PROVIDERS = {provider.name: provider for provider in _ALL}

_ANTHROPIC_VERSION = "2023-06-01"


def request_headers(provider: Provider, key: str | None) -> dict[str, str]:
    headers = {"Content-Type": "application/json", "Accept": "application/json"}
    if provider.protocol == "messages":
        headers["anthropic-version"] = _ANTHROPIC_VERSION
    if key:
        bearer = provider.key_header == "Authorization"
        headers[provider.key_header] = f"Bearer {key}" if bearer else key
    return headers
