from extraction_bench.runs.context import Context

__all__ = ["Context"]
