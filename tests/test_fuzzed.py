"""Inputs that tools/fuzz.py found. The long ones took quadratic time, and would take hours."""

import unittest

from extraction_bench.fields.confidence import _HEADING
from extraction_bench.fields.types import field_from_spec
from extraction_bench.suites.wcxb.markdown_blocks import visible_text

SPACES = " " * 500_000


class FuzzedTest(unittest.TestCase):
    def test_control_characters_in_html_inside_markdown_are_no_binary_file(self):
        self.assertIn("text", visible_text("<td>\x08\x02\x02\x02\x02text"))

    def test_an_identifier_with_a_long_gap_is_found(self):
        field, text = field_from_spec("id", {"type": "identifier"}), f"A{SPACES}1"
        self.assertEqual(list(field.find("A 1", text)), [(0, len(text))])

    def test_a_long_heading_is_no_confidence_column(self):
        self.assertIsNone(_HEADING.fullmatch(f"a{SPACES}b"))
        self.assertEqual(_HEADING.fullmatch("net total - confidence")[2], "net total")
