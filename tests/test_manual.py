"""The manual cannot drift: its commands parse, its flags and links exist, and its guides run."""

import re
import shlex
import unittest

from support import ROOT, needs_posix
from support.manual import ManualTest, blocks

from extraction_bench.cli.main import BENCH, RELIABILITY, command_parser
from extraction_bench.demo.simulator.actions import Answer
from extraction_bench.suites.invoices.simulated import simulated_answer

PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
}
PARSERS = {
    (name, command): command_parser(program, command)
    for name, program in (("bench", BENCH), ("reliability", RELIABILITY))
    for command in program.commands
}
COMMAND = re.compile(r"^ *(?:- )?(?:run: )?(?:python3? )?(bench|reliability)\.pyz? (\w.*)", re.M)
EXTRACTED = "work/inbox.csv"
FLAGS_OF_OTHER_PROGRAMS = {
    *("--help", "--version", "--pyz-only", "--peers", "--large", "--trials", "--parts"),
    *(
        "--alias",
        "--chat-template-file",
        "--enable-auto-tool-choice",
        "--tool-call-parser",
        "--max-model-len",
    ),
}


def anchors(text):
    headings = re.findall(r"^#+ (.*)", text, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class WordsTest(unittest.TestCase):
    def test_every_command_in_the_manual_the_recipes_and_the_help_parses(self):
        recipes = [path.read_text(encoding="utf-8") for path in ROOT.glob("docs/recipes/*.yml")]
        recipes = [
            re.sub(r"\n +--", " --", re.sub(r"\$\{\{.*?\}\}", "1", text)) for text in recipes
        ]
        texts = [*PAGES.values(), *recipes, *(parser.epilog for parser in PARSERS.values())]
        shown = set()
        for program, line in COMMAND.findall("\n".join(texts).replace("\\\n", " ")):
            with self.subTest(line):
                command, *arguments = shlex.split(line, comments=True)
                PARSERS[program, command].parse_args(arguments)
                shown.add((program, command))
        self.assertEqual(shown, set(PARSERS))

    def test_every_flag_in_the_manual_exists_and_every_flag_is_in_the_manual(self):
        ours = {
            flag for p in PARSERS.values() for flag in re.findall(r"--[a-z][\w-]+", p.format_help())
        }
        prose = re.sub(r"^```.*?^```", "", "\n".join(PAGES.values()), flags=re.M | re.S)
        mentioned = set(re.findall(r"(?<![\w-])--[a-z][\w-]+", prose))
        self.assertEqual(mentioned - ours - FLAGS_OF_OTHER_PROGRAMS, set())
        self.assertEqual(
            {flag for flag in ours if not any(flag in text for text in PAGES.values())}, set()
        )

    def test_every_link_leads_somewhere_and_the_readme_links_every_page(self):
        for page, text in PAGES.items():
            for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
                with self.subTest(page=page.name, target=target, anchor=anchor):
                    file = (page.parent / target).resolve() if target else page
                    self.assertTrue(file.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(PAGES[file]))
            if page.name != "README.md":
                self.assertIn(f"(docs/{page.name})", PAGES[ROOT / "README.md"])


@needs_posix
class GuidesTest(ManualTest):
    def test_the_guide_needs_no_key_and_prints_what_it_shows(self):
        for language, text in blocks("docs/guide.md"):
            if language == "sh":
                printed = self.run_block(text).stdout
            elif language == "diff":
                file, old, new = (line[1:] for line in text.splitlines())
                file = file.removeprefix("-- ")
                self.assertIn(old, self.read(file))
                self.write(file, self.read(file).replace(old, new))
            else:
                self.assert_shown(text, printed if language == "text" else self.read(EXTRACTED))
        sheet = self.read("work/guide/corrections.csv")
        self.assertIn("inv-03,due_date,(empty),2025-10-08", sheet)

    def assert_shown(self, shown, whole):
        """Each stretch between lines of "..." is there, in order. Only latencies may differ."""
        shown, rest = (re.sub(r" +\d+\.\d+ s$", "", it, flags=re.M) for it in (shown, whole))
        for stretch in re.split(r"^\.\.\.\n", shown, flags=re.M):
            self.assertIn(stretch, rest)
            rest = rest[rest.index(stretch) + len(stretch) :]

    def test_simulated_answers_never_stand_for_a_real_model_or_another_task(self):
        self.assertIn("is not empty", self.bench("demo", "guide", "--out", ".", status=2).stderr)
        self.assertIn("only the guide's invoices", self.bench("all", "--simulate", status=2).stderr)
        self.bench("demo", "guide")
        run = ("run", "--task", "work/guide", "--model")
        real = self.bench(*run, "gpt-6-luna", "--simulate", status=2)
        self.assertIn("cannot stand in for gpt-6-luna", real.stderr)
        self.bench("init", "work/guide")
        self.assertIn("--simulate", self.bench(*run, "simulated-tiny", status=2).stderr)

    def test_the_page_on_scale_works_word_for_word(self):
        """The reader's keys lead to the simulator."""
        self.simulate(lambda call: Answer(simulated_answer("simulated-small", call.document)))
        for provider in ("ANTHROPIC", "DEEPSEEK", "GOOGLE"):  # OpenAI's two models are enough
            del self.env[f"{provider}_API_KEY"]
        self.assertTrue(self.follow("docs/scale.md"))
