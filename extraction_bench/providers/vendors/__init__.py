"""One module for each provider. Nothing outside this folder tests a provider's name."""

from __future__ import annotations

from extraction_bench.providers.provider import Provider
from extraction_bench.providers.vendors.anthropic import Anthropic
from extraction_bench.providers.vendors.azure import Azure
from extraction_bench.providers.vendors.bedrock import Bedrock
from extraction_bench.providers.vendors.compatible import Compatible
from extraction_bench.providers.vendors.deepseek import DeepSeek
from extraction_bench.providers.vendors.gemini import Gemini
from extraction_bench.providers.vendors.llamacpp import LlamaCpp
from extraction_bench.providers.vendors.mistral import Mistral
from extraction_bench.providers.vendors.ollama import Ollama
from extraction_bench.providers.vendors.openai import OpenAI
from extraction_bench.providers.vendors.openrouter import OpenRouter
from extraction_bench.providers.vendors.vertex import Vertex
from extraction_bench.providers.vendors.vllm import VLLM

ANY_SERVER = Compatible()  # serves a model that is known only by its --base-url

_ALL: tuple[Provider, ...] = (
    OpenAI(),
    Anthropic(),
    DeepSeek(),
    Gemini(),
    Mistral(),
    Azure(),
    Bedrock(),
    Vertex(),
    OpenRouter(),
    Ollama(),
    VLLM(),
    LlamaCpp(),
    ANY_SERVER,
)
PROVIDERS = {provider.name: provider for provider in _ALL}
