"""Escaped text, as an independent parser renders it."""

import random
import unittest

from support import needs_module

from extraction_bench.markdown import code, escape, prose, table

PIECES = [*"_*`\\|<>[]()!#-+=.1a ~&;:$@", "&amp;", "<b>", "](", "---", " ", " ", "é", "\xa0"]


class MarkdownTest(unittest.TestCase):
    @needs_module("markdown_it")
    def test_any_text_renders_as_itself(self):
        from markdown_it import MarkdownIt

        parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
        draw = random.Random(0)
        for _ in range(300):
            text = "".join(draw.choices(PIECES, k=draw.randint(1, 8))).strip() or "x"
            for span in (escape(text), code(text)):
                places = ("{}", "# {}", "- {}", "**{}**", table(["heading"], [[span]]))
                for source in (*(place.format(span) for place in places[:-1]), places[-1]):
                    tokens = parser.parse(source)
                    self.assertLessEqual(sum(one.type.endswith("list_open") for one in tokens), 1)
                    (*_, last) = (token for token in tokens if token.children)
                    parts = [part for part in last.children if not part.type.startswith("strong")]
                    self.assertLessEqual({part.type for part in parts}, {"text", "code_inline"})
                    self.assertEqual("".join(part.content for part in parts), text, source)

    def test_text_that_is_no_markup_is_written_as_it_is(self):
        for text in (
            "Smith & Sons, R&D",
            "lines[0].amount",
            "tax <= total > 0",
            "2 * 3 @ $4 at 12:30:45",
            r"C:\scans | gpt-6__v1__dev-0",
            '{"tags": ["a", "b"]}',
            "-12.50",
            "Use gpt-6.1@plain, not gpt-6.1@terse.",
        ):
            self.assertEqual(escape(text), text)

    def test_our_own_commands_stay_code_and_words_between_markup_stay_plain(self):
        text = "Run `report --only a`, then `extract` on <b> and *x*."
        self.assertEqual(prose(text), "Run `report --only a`, then `extract` on `<b>` and `*x*.`")

    def test_github_markup_and_control_characters_are_escaped(self):
        cases = [
            ("bare link", "https://a.test www.a.test", "`https://a.test www.a.test`"),
            ("formula", "$x$ for $5", "`$x$` for $5"),
            ("line breaks", "a\r\n\u2028b", "a b"),
            ("control and direction", "\x1b\u202e\u200f", r"\x1b\u202e\u200f"),
            ("mention, reference, emoji", "ask @ann #12 :tada:", "ask `@ann #12 :tada:`"),
        ]
        for why, text, expected in cases:
            with self.subTest(why):
                self.assertEqual(escape(text), expected)
