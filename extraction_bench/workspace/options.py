from extraction_bench.runs.options import INPUTS, POLICIES, Options, check_options

__all__ = ["INPUTS", "POLICIES", "Options", "check_options"]
