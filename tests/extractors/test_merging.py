"""A perfect reader of each chunk must add up to a perfect reader of the document."""

import random
import re
import unittest

from extraction_bench.extractors.answers import read_given
from extraction_bench.extractors.model.merging import merge
from extraction_bench.fields.types import field_from_spec
from extraction_bench.tasks.chunks import split_text

ROW = {"item": {"type": "text"}, "amount": {"type": "number"}}
ROWS = {"type": "object", "many": True, "fields": ROW}


def merged(spec, text, read, tokens=50):
    fields = {"x": field_from_spec("x", spec)}
    chunks = split_text(text, tokens)
    assert len(chunks) > 1
    assert max(len(chunk.text) for chunk in chunks) <= 4 * tokens
    reading, _ = merge(fields, [(c, read_given(fields, {"x": read(c.text)})) for c in chunks])
    return fields["x"].canonical(reading.cells["x"])


def rows(text):
    """Half a row is given as far as it is seen."""
    found = re.findall(r"(Tea|Jam|Oil)\b(?:\s+costs (\d+))?|costs (\d+)", text)
    return [{"item": item or None, "amount": a or b or None} for item, a, b in found]


class MergingTest(unittest.TestCase):
    def test_an_unreadable_value_is_kept_as_given(self):
        fields = {"due": field_from_spec("due", {"type": "date"})}
        answers = [read_given(fields, {"due": due}) for due in (None, "03/04/2024")]
        reading, _ = merge(fields, list(zip(split_text("A row.\n" * 50, 50), answers)))
        self.assertEqual(reading.unread(fields["due"]), {"due": "03/04/2024"})
        self.assertIn("chunk 2", reading.dropped["due"])

    def test_rows_keep_their_order_and_their_repeats_in_any_layout(self):
        for seed in range(60):
            draw = random.Random(seed)
            inside = draw.choice([" ", "\n", "\n  "])
            between = draw.choice(["\n", "\n\n", "; "])
            text = draw.choice(["", "List of goods\n"])
            for n in range(1, 80):
                item, amount = draw.choice(["Tea", "Tea", "Jam", "Oil"]), draw.randint(1, 2)
                text += f"{item}{inside}costs {amount}{between}"
                text += "Page end\nmore\nfollows\f" * (seed % 3 == 0 and n % 9 == 0)
            with self.subTest(seed=seed):
                self.assertEqual(merged(ROWS, text, rows, draw.randint(50, 150)), rows(text))

    def test_a_map_holds_each_key_once_with_the_value_that_most_chunks_gave(self):
        fields = {"x": field_from_spec("x", {"type": "map", "of": {"type": "number"}})}
        given = [{"City": 1}, {"city": 2, "state": 3}, {"city": 2}]
        chunks = split_text("word " * 200, 50)
        reading, noted = merge(
            fields, [(c, read_given(fields, {"x": one})) for c, one in zip(chunks, given)]
        )
        self.assertEqual(fields["x"].canonical(reading.cells["x"]), {"City": "2", "state": "3"})
        self.assertEqual([one["chunks"] for one in noted['x["City"].value']], [[2, 3], [1]])

    def test_values_that_are_inferred_or_printed_otherwise_do_not_hide_a_repeat(self):
        spec = {**ROWS, "fields": {**ROW, "currency": {"type": "text"}}}
        row = {"item": "Tea", "amount": "-4.5", "currency": "EUR"}
        answer = merged(spec, "Tea 4.50-\n" * 90, lambda text: [row] * text.count("Tea"))
        self.assertEqual(len(answer), 90)

    def test_a_row_in_the_heading_is_given_once(self):
        text = "(!) Oil costs 9\n" + "Tea costs 1\n" * 60
        self.assertEqual(merged(ROWS, text, rows), rows(text))

    def test_names_and_inferred_items_are_given_once(self):
        text = "Acme shall pay Bolt in time.\n\n" * 20
        for spec, items in [("name", ["Acme", "Bolt"]), ("text", ["payment terms"])]:
            answer = merged({"type": spec, "many": True}, text, lambda _, items=items: items)
            self.assertEqual(answer, items)

    def test_a_group_that_spans_chunks_is_one_item(self):
        def groups(text):
            parts = re.split(r"Shelf (\w)", text.rpartition("[...]")[2])
            found = zip([None, *parts[1::2]], map(rows, parts[::2]))
            return [{"shelf": shelf, "rows": own} for shelf, own in found if own or shelf]

        text = "".join(
            f"Shelf {shelf}\n" + "".join(f"Tea costs {shelf * n}\n" for n in range(1, 30))
            for shelf in (1, 2, 3)
        )
        spec = {**ROWS, "fields": {"shelf": {"type": "text"}, "rows": ROWS}}
        self.assertEqual(merged(spec, text, groups), groups(text))
