"""Google's Gemini API."""

from __future__ import annotations

from extraction_bench.providers import schemas
from extraction_bench.providers.provider import Provider
from extraction_bench.providers.wire.generate_content import GenerateContent


class Gemini(Provider):
    name = "gemini"
    title = "Gemini"
    family = "gemini"
    base_url = "https://generativelanguage.googleapis.com"
    base_variable = "GOOGLE_GEMINI_BASE_URL"
    key_variables = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
    key_header = "x-goog-api-key"
    wire = GenerateContent
    strict_subset = schemas.StrictSubset(schemas.BOUNDS | schemas.SIZES)
    page_tokens = 2500  # 2,240 at its highest resolution
    entry_defaults = {"reasoning": ("minimal", "low", "medium", "high", "xhigh")}
