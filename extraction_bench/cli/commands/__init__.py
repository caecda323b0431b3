"""The commands, as `--help` groups them. To add one, add a row here and a module of that name.

The module has `add_flags(parser)` and `execute(args, console) -> exit status`. Its docstring is the
command's help text, with examples after a line that says "Examples:". A command only parses, calls
and prints: its logic and its text belong in the feature's folder.
"""

BENCH_COMMANDS = {
    "from a folder to a spreadsheet": {
        "demo": "try it on bundled samples, with no key and no network",
        "init": "draft a task from a folder of your documents and labels",
        "estimate": "say what the runs will cost; sends nothing",
        "all": "run every model that has a key, then report and recommend",
        "extract": "extract new documents into a file that says which values to check",
    },
    "set up": {
        "doctor": "check the set-up, with one tiny call to each model",
        "models": "list prices, and the models that your keys can use",
        "fetch": "download a built-in task's data",
        "label": "draft labels from the models' answers, for you to check",
        "audit": "look for problems in a task's documents and labels",
    },
    "run and read": {
        "preview": "show the request that a model would get; sends nothing",
        "run": "run one model, command or predictions file",
        "judge": "ask a model whether prose answers mean the same as their labels",
        "report": "score the runs; write the results and the error review",
        "serve": "serve the results page and an HTTP API",
        "merge": "join the workspaces of shards",
    },
    "stop a regression in CI": {
        "snapshot": "save a run as a baseline to commit",
        "compare": "fail if a run is worse than its baseline",
        "check": "check one run against a policy",
    },
    "other checks": {
        "sql": "check extracted data in a SQLite file",
        "program": "execute a FinQA program",
    },
}
# The modules of these are named reliability_NAME.
RELIABILITY_COMMANDS = {
    "commands": {
        "plan": "list the study's runs and their cost; sends nothing",
        "run": "run the study: mechanisms, recovery policies, repeats and load",
        "report": "write reliability-results.md from local files",
    }
}
