"""Serve the results page and an HTTP API for one task. /openapi.json describes the API.

Decisions made on the page are saved at once: in corrections.csv, in the sheet that `label`
drafted, or in the output of `extract`. The page recommends on your terms, as `report` does, and
/qa/compare judges by --policy.

With no --task and no ./task.json, it serves the bundled financial statements. The task's offline
extractors are always on offer; paid models only by --models, under --max-usd.

Examples:
  bench.py serve --open
  bench.py serve --task my-invoices --models gpt-6-luna --max-usd 2
  EXTRACTION_BENCH_TOKEN=... bench.py serve --host 0.0.0.0 --port 8080
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import threading
from functools import partial

from extraction_bench.cli import flags, status
from extraction_bench.cli.commands.report import add_terms_flags, open_browser, terms
from extraction_bench.cli.console import Console
from extraction_bench.files import FORMAT
from extraction_bench.net.server import Listener, ServerLimits
from extraction_bench.runs.options import Default
from extraction_bench.server.access import TOKEN_VARIABLE, AccessRules
from extraction_bench.server.replies import reply_once


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the server").add_argument
    add("--host", default="127.0.0.1", help="any but loopback needs a token (default: %(default)s)")
    add("--port", type=int, default=8765, help="0 takes any free one (default: %(default)s)")
    add("--token", help=f"required of every request; ${TOKEN_VARIABLE} keeps it out of `ps`")
    add("--allow-host", type=flags.names, default=(), metavar="A,B", help="the server's DNS names")
    add("--models", "--model", type=flags.names, default=(), metavar="A,B", help="models to offer")
    add("--open", action="store_true", help="show the page in your browser")
    flags.add_task_flags(parser)
    add_terms_flags(parser)
    flags.add_model_flags(parser, max_usd=Default(0))


def execute(args: argparse.Namespace, console: Console) -> int:
    from extraction_bench.server.routes import Router
    from extraction_bench.server.service import Service, open_served_task

    token = (os.environ.get(TOKEN_VARIABLE) or None) if args.token is None else args.token
    access = AccessRules(args.host, token, args.allow_host)
    opened = open_served_task(flags.task_choice(args), flags.context(args, console))
    service = Service(opened, args.models, flags.options(args), args.policy, terms(args))
    if isinstance(args.max_usd, Default):
        service.require_no_paid_model()
    listener = Listener(args.host, args.port, ServerLimits())
    with contextlib.closing(listener), contextlib.closing(service):
        # On one line, so that a program can read it without waiting for the end.
        line = json.dumps({"format": FORMAT, "url": listener.url})
        print(line if console.as_json else listener.url, flush=True)
        console.notice(f"Extractors: {', '.join(service.extractors) or 'none'}. Ctrl-C stops.")
        if args.open:  # in a thread, since some browsers do not return until they are closed
            threading.Thread(target=open_browser, args=(listener.url, console), daemon=True).start()
        listener.serve(partial(reply_once, Router(service, access, console.notice)))
    return status.DONE
