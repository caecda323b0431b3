"""Decisions under `serve`, made in Chromium and read back from their files."""

import json
import threading
from functools import partial
from unittest import mock

from support.deciding import FIELDS, IDS, INVOICE, LABEL, DecidingTest
from support.servers import Client
from support.sheets import rows_of, save

from extraction_bench.demo.simulator.actions import Answer
from extraction_bench.net.server import Listener, ServerLimits
from extraction_bench.runs.context import Context
from extraction_bench.runs.options import Options
from extraction_bench.server import page as served_page
from extraction_bench.server.access import AccessRules
from extraction_bench.server.replies import reply_once
from extraction_bench.server.routes import Router
from extraction_bench.server.service import Service
from extraction_bench.workspace.tasks import TaskChoice, open_task


class ServedDecisionsTest(DecidingTest):
    def saved(self, page, number):
        self.sees(page, ".saving .note", f"{number} decision")

    def test_each_decision_is_in_the_file_and_the_recommendation_follows(self):
        self.command("report")
        self.note_what_is_opened()
        Client.serving(self, "--open", "--min-score", "0.9", "--precision", "0.8")
        page = self.tab(self.opened())
        self.saved(page, 0)
        self.assertEqual(page.inner_text("#recommendation h2"), "bee imported")
        self.assertIn("80%", page.inner_text("#review-plan"))
        self.press(page, "001", "k1a")
        self.saved(page, 3)
        expected = [
            ("001", "supplier", "keep", "Bolt"),
            ("002", "total", "accept", "10.00"),
            ("003", "total", "accept", "10.00"),
        ]
        self.assertEqual(self.decided(), expected)
        # ant then has 119 of its 120 values right.
        self.sees(page, "#recommendation .facts", "0.992")
        self.assertEqual(page.inner_text("#recommendation h2"), "ant imported")

        page.locator("#errors").get_by_label("Decision").select_option(label="Undecided")
        page.reload()
        self.saved(page, 3)
        self.assertEqual(page.inner_text("#errors .pager [role=status]"), "1 cell")
        page.click(".leaf summary")
        page.locator(".leaf").get_by_label("New value", exact=True).fill("3.0O")
        page.keyboard.press("Enter")
        self.sees(page, ".leaf .problem", "3.0O")
        self.assertEqual(self.decided(), expected)
        page.keyboard.press("Backspace")
        page.keyboard.press("Enter")
        self.saved(page, 4)
        self.assertEqual(self.decided()[-1], ("004", "lines[1].amount", "accept", "3.00"))
        self.sees(page, "#errors .cases", "✓ 1 part")
        self.assertIn("Item 2 (milk): amount", self.read("corrections.csv"))
        self.assertIn("add --corrections corrections.csv", self.command("report"))
        self.assertIn(
            "3 accept, 1 keep", self.command("report", "--corrections", "corrections.csv")
        )

    def test_two_tabs_and_an_editor_lose_nothing(self):
        self.command("report")
        address, sheet = Client.serving(self).url, self.folder / "corrections.csv"
        one, two = self.tab(address), self.tab(address)
        self.saved(one, 0)
        self.saved(two, 0)
        row, _ = rows_of(sheet)
        by_hand = [{**row, "id": "1", "decision": "Both", "who": "Finance"}]
        save(sheet, by_hand, ";")
        self.press(one, "002", "a")
        self.saved(one, 2)
        self.press(two, "002", "k")
        self.sees(two, ".saving .problem", "changed in another tab")
        self.press(two, "003", "k")
        self.saved(two, 3)
        self.assertEqual(
            [row[:3] for row in self.decided(separator=";")],
            [("002", "total", "accept"), ("003", "total", "keep"), ("1", "supplier", "Both")],
        )
        self.assertEqual(rows_of(sheet, ";")[0], by_hand[0])

        # A spreadsheet saves the copy that it opened earlier, with a slip in it.
        save(sheet, [{**by_hand[0], "decision": "acept"}], ";")
        two.evaluate("dispatchEvent(new Event('focus'))")
        two.get_by_role("button", name="Dismiss").click()
        one.reload()
        one.get_by_role("button", name="Restore").click()
        self.sees(one, "#recommendation .problem", "'acept' is no decision")
        self.saved(one, 2)
        self.assertEqual([row[2] for row in self.decided(separator=";")], ["accept", "acept"])

        # One value is typed and cancelled. Another is typed and left, while the server is down.
        self.press(one, "002", "e77")
        one.keyboard.press("Escape")
        self.profile.set_offline(True)
        self.press(one, "003", "e13")
        self.press(one, "004")
        self.sees(one, ".saving .problem", "Not saved: 1 decision")
        self.profile.set_offline(False)
        one.get_by_role("button", name="Save again").click()
        self.saved(one, 3)
        values = [row[2:] for row in self.decided(separator=";")[:2]]
        self.assertEqual(values, [("accept", "10.00"), ("accept", "13.00")])

    def test_drafted_labels_and_flagged_values_are_checked_by_keyboard(self):
        self.command("label")
        self.simulate(lambda call: Answer({**LABEL, "supplier": None}))
        self.use_env()
        self.write("inbox/001.txt", f"New\n{INVOICE}")
        self.command("extract", "inbox", "--to", "out.csv", "--model", "gpt-6-luna")
        self.write_lines("texts.jsonl", [{"id": id, "text": id + INVOICE} for id in IDS])
        page = self.tab(Client.serving(self).url)
        drafts, flags = page.locator("#labels"), page.locator("#flags")
        self.saved(drafts, 0)
        # Four cells are disputed, and there A only asks for a value.
        self.press(drafts, "001", "aAcme\n")
        self.saved(drafts, 1)
        drafts.locator(".offers button", has_text="10.00").click()
        self.press(drafts, "004")
        self.sees(drafts, ".values .note", "lines, item 2 (milk): amount: 2.00 → 3.00")
        self.press(drafts, "agreed", "a")
        self.saved(drafts, 3)
        rows = rows_of(self.folder / "labels-to-check.csv")
        self.assertEqual(
            [(row["id"], row["value"]) for row in rows if row["checked"] == "yes"],
            [("001", "Acme"), ("002", "10.00"), ("001", "12.00")],
        )
        drafts.get_by_label("Decision").select_option(label="Undecided")
        self.assertEqual(drafts.locator(".pager [role=status]").inner_text(), "1–25 of 57 cells")

        self.press(flags, "supplier", "eAcme\n")
        self.saved(flags, 1)
        self.assertIn("New", flags.locator(".sheet").inner_text())
        (row,) = rows_of(self.folder / "out.csv")
        self.assertEqual((row["supplier"], row["review"]), ("Acme", ""))

        # Named in the task file, the checked drafts are the labels at the next load.
        spec = {"fields": FIELDS, "documents": "texts.jsonl", "labels": "labels-to-check.csv"}
        self.write("task.json", spec)
        page.reload()
        self.assertEqual(page.inner_text("header p"), "2 documents")

    def test_the_page_is_built_once_until_a_file_changes_and_saving_needs_access(self):
        service = Service(open_task(TaskChoice(), Context()), (), Options(), None)
        listener = Listener("127.0.0.1", 0, ServerLimits())
        router = Router(service, AccessRules("127.0.0.1", "secret"), self.fail)
        threading.Thread(target=listener.serve, args=[partial(reply_once, router)]).start()
        self.addCleanup(listener.close)
        server, token = Client(listener.url), {"Authorization": "Bearer secret"}
        spies = [
            self.enter(mock.patch.object(served_page, name, wraps=getattr(served_page, name)))
            for name in ("render_page", "score_workspace")
        ]

        def builds():
            self.assertEqual(server.get("/", **token).status, 200)
            return [spy.call_count for spy in spies]

        self.assertEqual([builds(), builds()], [[1, 1], [1, 1]])
        body = json.dumps(
            {"sheet": "corrections", "id": "002", "field": "total", "decision": "keep"}
        )
        sent = {"Content-Type": "application/json"}
        for headers, status in (
            (sent, 401),
            ({**sent, **token, "Origin": "null"}, 403),
            (token, 415),
        ):
            self.assertEqual(server.request("POST", "/decide", body, headers).status, status)
        self.assertFalse((self.folder / "corrections.csv").exists())
        page = self.tab(listener.url.replace("//", "//me:secret@"))
        self.press(page, "002", "k")
        self.saved(page, 1)
        page.close()  # or it may ask for scores while the next run is half written
        self.assertEqual([builds(), builds()], [[2, 1], [2, 1]])
        self.predict("doe", {})
        self.assertEqual(builds(), [3, 2])
        self.write("labels.jsonl", self.read("labels.jsonl").replace('"Acme"', '"Bolt"'))
        self.assertEqual([builds(), builds()], [[4, 3], [4, 3]])
