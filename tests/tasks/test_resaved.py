"""Codes as LibreOffice and Excel save them after opening a CSV file."""

import unittest

from extraction_bench.fields.types.text import IdentifierField
from extraction_bench.tasks.labels.resaved import may_be_mangled


class ResavedTest(unittest.TestCase):
    def test_an_exponent_is_no_correction_unless_it_is_another_number(self):
        for written, cell, mangled in (
            ("123456789012341000", "1.23456789012341E+017", True),
            ("123456789012341000", "1,23457E+17", True),
            ("1008E3", "1.01E+06", True),
            ("1008E3", "2.01E+06", False),
            ("1008E3", "1009E3", False),
        ):
            with self.subTest(written=written, cell=cell):
                self.assertIs(may_be_mangled(IdentifierField("code"), written, cell), mangled)
