"""Choose an LLM for document extraction by accuracy, failures and cost."""

__version__ = "0.1.0"
