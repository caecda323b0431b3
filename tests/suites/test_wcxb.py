import json
import os
import re
import unittest
from collections import Counter
from html.parser import HTMLParser
from unittest import mock

from support import DATA, ORACLES, FolderTest, needs_data, needs_module

from extraction_bench.audit.auditing import audit_task
from extraction_bench.errors import InputError, SetupError
from extraction_bench.net.downloads import DATA_VARIABLE, DataStore
from extraction_bench.scoring.tally import pooled
from extraction_bench.suites import wcxb
from extraction_bench.suites.suite import SuiteOptions
from extraction_bench.suites.wcxb.markdown_blocks import visible_text
from extraction_bench.suites.wcxb.pages import read_reference, upstream_pages
from extraction_bench.suites.wcxb.scorer import score_page
from extraction_bench.tasks.selection import Selection

OFFLINE = DataStore("wcxb", offline=True)

CONSTRUCTS = [
    ("# Title #\n\nTwo\n===\n#hash", "Title\nTwo\n#hash"),
    ("soft\nbreak  \nhard\\\nagain", "soft break\nhard\nagain"),
    ("**bold** *it* _u_ ***all*** un**believ**able", "bold it u all unbelievable"),
    ("snake_case_name 2 * 3 *a**b* *open", "snake_case_name 2 * 3 a**b *open"),
    ("`*code*` `` a`b `` `open", "*code* a`b `open"),
    (r"\*not\* \a &amp; &#65; &copy &nope;", r"*not* \a & A &copy &nope;"),
    ('[text](a_(b) "title") ![alt](i.png) [![alt](i)](u) [](u)', "text"),
    ("[a [b](u) c](v) [[1]](#n) [x](no good)", "[a b c](v) [1] [x](no good)"),
    ('[one][R] [r] [r][] [two][s]\n\n[r]: /u\n  "title"', "one r r [two][s]"),
    ("<https://a.example/x_y> <me@a.example> 1 < 2", "https://a.example/x_y me@a.example 1 < 2"),
    ('a<b title=">">b</b><br>c <!-- hidden -->d', "ab\nc d"),
    ("<div>\n*raw* &lt;\n</div>\n\n<script>\n\nx\n</script>\nafter", "*raw* <\nafter"),
    ("1. one\n2) two\n   - in\n\n     more\n-\n* * *", "one\ntwo\nin\nmore"),
    ("in the year\n1984. it began", "in the year 1984. it began"),
    ("> quoted\nlazy\n> > - deep", "quoted lazy\ndeep"),
    ("````py\n# *kept*\n```\n````\n    [kept](too)", "# *kept*\n```\n[kept](too)"),
    ("- ```\n  a_b\n- *c*", "a_b\nc"),
    ("| a | *b* |\n|---|:-:|\n| 1 \\| 2 | 3 | extra |\n\n| no |", "a\nb\n1 | 2\n3\n| no |"),
]


def load(store=OFFLINE, **options):
    return wcxb.load(SuiteOptions(store, **options))


def tally(suite, document, text):
    return suite.scorer.tally(suite.task, document, {"text": suite.task.fields["text"].read(text)})


class RenderedText(HTMLParser):
    """The words that a browser shows of markdown-it-py's HTML."""

    def __init__(self, markdown):
        from markdown_it import MarkdownIt

        super().__init__()
        renderer = MarkdownIt("commonmark").enable("table")
        renderer.validateLink = lambda address: True  # or a data: image would show as its address
        self.text = ""
        self.feed(renderer.render(markdown))
        self.close()

    def handle_starttag(self, tag, attributes):
        self.text += " " * (tag == "br")

    def handle_data(self, data):
        self.text += "" if self.cdata_elem else data


class MarkdownTest(unittest.TestCase):
    def test_constructs(self):
        for markdown, visible in CONSTRUCTS:
            with self.subTest(markdown):
                self.assertEqual(visible_text(markdown), visible)

    @needs_module("markdown_it")
    def test_the_constructs_are_as_markdown_it_renders_them(self):
        for markdown, visible in CONSTRUCTS:
            with self.subTest(markdown):
                self.assertEqual(RenderedText(markdown).text.split(), visible.split())

    @needs_data
    @needs_module("markdown_it")
    def test_real_markdown_is_as_markdown_it_renders_it(self):
        texts = [path.read_text("utf-8") for path in DATA.glob("agentdocbench/outputs/*/*.md")]
        for path in sorted(DATA.glob("wcxb/dev/ground-truth/*.json")):
            texts.append(json.loads(path.read_bytes())["ground_truth"].get("main_content_markdown"))
        texts = list(filter(None, texts))
        self.assertGreater(len(texts), 6)
        for text in texts:
            self.assertEqual(visible_text(text).split(), RenderedText(text).text.split())

    def test_unclosed_markup_by_the_thousand_stays_text(self):
        for piece in ("[", "[a](", "*a ", "a* ", "<!--", "<a b", "![a]["):
            text = "x " + piece * 10_000
            self.assertEqual(visible_text(text), text.strip())


class ScoreTest(unittest.TestCase):
    def test_upstreams_rules(self):
        cases = [
            ("words count as often as they occur", "A a, b!", "a c", [1 / 3, 1 / 2, 2 / 5]),
            ("nothing against nothing", "--", "", [1, 1, 1]),
            ("something against nothing", "a", "", [0, 0, 0]),
            ("nothing against something", "", "a", [0, 0, 0]),
        ]
        for why, text, content, expected in cases:
            with self.subTest(why):
                scores = score_page(text, {"main_content": content, "with": [], "without": []})
                for got, wanted in zip(scores.values(), [*expected, 1, 0]):
                    self.assertAlmostEqual(got, wanted)

    def test_snippets_ignore_case_but_not_spacing(self):
        reference = {"main_content": "", "with": ["A b", "b c"], "without": ["x", "y", "z", "C"]}
        scores = score_page("a B\nc", reference)
        self.assertEqual((scores["with_rate"], scores["boilerplate_excluded"]), (0.5, 0.75))


class WithoutDataTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.enter(mock.patch.dict(os.environ, {DATA_VARIABLE: str(self.folder / "data")}))

    def test_splits(self):
        pr, dev, test = (load(split=split).task for split in (None, "dev", "test"))
        self.assertEqual([len(task.documents) for task in (pr, dev, test)], [70, 1358, 511])
        self.assertEqual([task.gated for task in (pr, dev, test)], [True, True, False])
        self.assertEqual(set(Counter(d.groups["page_type"] for d in pr.documents).values()), {10})
        self.assertLess(set(pr.labels), set(dev.labels))
        self.assertFalse(set(dev.labels) & set(test.labels))
        with self.assertRaisesRegex(InputError, "pr, dev, test"):
            load(split="train")
        with self.assertRaisesRegex(SetupError, "fetch --task wcxb"):
            pr.documents[0].content.data()

    def test_the_audit_finds_the_shared_pages_from_the_pins(self):
        suite = load(split="dev")
        result = audit_task(suite.task, lambda split: None, suite.audits)
        self.assertEqual(Counter(f.kind for f in result.findings), {"shared-between-splits": 139})
        self.assertEqual(sum("page type" in finding.detail for finding in result.findings), 5)
        self.assertIn("1,358 of 1,358", dict(result.not_run)["empty-reference"])

    def test_predictions_in_each_form(self):
        suite = load(selection=Selection(only=("0083", "0095")))
        self.write("outputs/0083.md", "one")
        self.write("outputs/README.md", "no page")
        paths = [
            self.write("object.json", {"0083": "one", "0001": "another page"}),
            self.write("array.json", [{"id": "0083", "text": "one"}]),
            self.write_lines("rows.jsonl", [{"id": "0083", "text": "one"}]),
            self.folder / "outputs",
        ]
        for path in paths:
            with self.subTest(path.name):
                predictions = suite.read_predictions(path, suite.task)
                self.assertEqual(predictions.answers, {"0083": {"text": "one"}})
                self.assertIn("no prediction for 1 document,", predictions.notices[0])

    def test_bad_predictions_are_refused_with_the_cause(self):
        suite = load()
        cases = [
            ({"83": "a"}, "no document '83'"),
            ({"0083": 5}, "must be a string"),
            ([{"id": 83, "text": "a"}], "is a string"),
            ([{"id": "0083", "text": "a"}] * 2, "item 2: '0083' already"),
            ([{"id": "0083", "body": "a"}], "from id to text"),
            ({}, "no prediction"),
        ]
        for content, words in cases:
            with self.subTest(words), self.assertRaisesRegex(InputError, words):
                suite.read_predictions(self.write("bad.json", content), suite.task)

    @needs_data
    def test_only_selected_files_are_fetched_and_empty_references_are_listed(self):
        store = DataStore("wcxb", source=str(DATA))
        task = load(store, split="dev", selection=Selection(only=("0006", "4802"))).task
        fetched = sorted(path.name for path in store.folder.rglob("*.*"))
        self.assertEqual(fetched, ["0006.html.gz", "0006.json", "4802.html.gz", "4802.json"])
        self.assertEqual(re.findall(r"\d{4}", task.notices[0]), ["4802"])
        self.assertEqual(task.split_size, 1358)


@needs_data
@mock.patch.dict(os.environ, {DATA_VARIABLE: str(DATA)})
class OracleTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.oracle = json.loads((ORACLES / "wcxb-trafilatura.json").read_bytes())
        cls.dev = cls.oracle["splits"]["dev"]

    def test_every_page_scores_as_upstream_scored_it(self):
        pages = {page[:2]: page for page in upstream_pages()}
        for split, results in self.oracle["splits"].items():
            for id, expected in results["pages"].items():
                scores = score_page(expected["text"], read_reference(OFFLINE, pages[split, id]))
                scores["without_rate"] = 1 - scores.pop("boilerplate_excluded")
                self.assertEqual(pages[split, id].type, expected["page_type"])
                for name, score in scores.items():
                    self.assertAlmostEqual(score, expected[name], 12, (split, id, name))

    def test_the_pr_split(self):
        suite = load()
        self.assertEqual(list(suite.task.labels), self.oracle["selection"]["pr_10_per_type"])
        scored = [tally(suite, d, self.dev["pages"][d.id]["text"]) for d in suite.task.documents]
        means = {name: pooled(t.ratios[name] for t in scored) for name in suite.scorer.metrics}
        means["without_rate"] = 1 - means.pop("boilerplate_excluded")
        for name, mean in means.items():
            self.assertAlmostEqual(mean, self.dev["pr_10_per_type"][name], 12, name)

    @needs_module("trafilatura")
    def test_trafilatura_as_a_command_gives_the_reference_output(self):
        import trafilatura

        for document in load().task.documents[:3]:
            text = trafilatura.extract(document.content.data().decode("utf-8"))
            self.assertEqual(text, self.dev["pages"][document.id]["text"])

    def test_markdown_scores_visible_text_and_changes_the_scorers_name(self):
        plain, markdown = load(), load(flags={"markdown": True})
        document = plain.task.documents[0]
        content = re.sub(r"\W", " ", plain.task.references[document.id]["main_content"])
        text = f"[{content.replace('_', '&#95;')}](https://example.com/more/words)"
        self.assertEqual(tally(markdown, document, text).ratios["f1"], (1, 1))
        self.assertLess(tally(plain, document, text).ratios["f1"][0], 1)
        self.assertNotEqual(plain.scorer.name, markdown.scorer.name)
