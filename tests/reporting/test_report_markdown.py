"""Escaped text, as an independent parser renders it."""

import random
import unittest

from support import needs_module

from extraction_bench.markdown import code, escape, table

PIECES = [*"_*`\\|<>[]()!#-+=.1a ~&;:$@", "&amp;", "<b>", "](", "---"]


class MarkdownTest(unittest.TestCase):
    @needs_module("markdown_it")
    def test_any_text_renders_as_itself(self):
        from markdown_it import MarkdownIt

        parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
        draw = random.Random(0)
        for _ in range(300):
            text = "".join(draw.choices(PIECES, k=draw.randint(1, 8))).strip() or "x"
            for span in (escape(text), code(text)):
                for source in (span, table(["heading"], [[span]])):
                    (*_, last) = (token for token in parser.parse(source) if token.children)
                    self.assertEqual([part.content for part in last.children], [text], source)

    def test_github_markup_and_control_characters_are_escaped(self):
        cases = [
            ("bare link", "https://a.test www.a.test", r"https\://a.test www\.a.test"),
            ("formula", "$x$ for $5", r"\$x\$ for $5"),
            ("line breaks", "a\r\n\u2028b", "a b"),
            ("control and direction", "\x1b\u202e\u200f", r"\\x1b\\u202e\\u200f"),
            ("a run's name stays readable", "gpt-6__v1__dev-0", "gpt-6__v1__dev-0"),
        ]
        for why, text, expected in cases:
            with self.subTest(why):
                self.assertEqual(escape(text), expected)
