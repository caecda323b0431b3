"""Reading keys, and keeping them secret."""

import json
import unittest
from urllib.parse import quote

from support import FolderTest, needs_posix

from extraction_bench.errors import InputError
from extraction_bench.providers.keys import find_key, redact, stored_keys
from extraction_bench.providers.vendors import PROVIDERS

KEY = "sk-made-up-7Qn4/Zt9+Lw2xVb8=Hc5RmJ3"


class KeysFileTest(FolderTest):
    def stored(self, content, mode=0o600, folder=".home/.config"):
        self.write(f"{folder}/extraction-bench/keys.env", content).chmod(mode)
        self.notices = []
        return stored_keys(self.notices.append, self.env)

    def test_the_ways_people_write_a_key(self):
        lines = ["A={}", "export A={}", ' A = "{}" # work', "A='{}'", "a={}  # x", "$env:A=“{}”"]
        for line in lines:
            for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be"):
                with self.subTest(line=line, encoding=encoding):
                    text = f"# keys\r\n\r\n{line.format(KEY)}\r\nB= # later\r\nC=x#y"
                    self.assertEqual(
                        self.stored(text.encode(encoding)), {"A": KEY, "B": "", "C": "x#y"}
                    )
                    self.assertEqual(self.notices, [])

    def test_a_bad_line_is_reported_by_number_only(self):
        self.assertEqual(self.stored(f"{KEY}\nA=\"{KEY}\nB= '{KEY}\nC=1"), {"C": "1"})
        self.assertEqual(len(self.notices), 3)
        self.assertIn("keys.env:2:", self.notices[1])
        self.assertNotIn("made-up", "".join(self.notices))

    @needs_posix
    def test_a_file_that_others_can_read_draws_a_warning(self):
        self.assertEqual(self.stored("A=1", 0o644), {"A": "1"})
        self.assertIn("chmod 600", self.notices[0])

    def test_xdg_config_home_comes_first_if_it_has_the_file(self):
        self.env["XDG_CONFIG_HOME"] = str(self.folder / "xdg")
        self.assertEqual(stored_keys(self.fail, self.env), {})
        self.assertEqual(self.stored("A=home"), {"A": "home"})
        self.assertEqual(self.stored("A=xdg", folder="xdg"), {"A": "xdg"})


class FindKeyTest(unittest.TestCase):
    def test_the_environment_comes_before_the_file_unless_it_is_blank(self):
        gemini, stored = PROVIDERS["gemini"], {"GOOGLE_API_KEY": "file"}
        self.assertEqual(find_key(gemini, {"GEMINI_API_KEY": " env\r\n"}, stored), "env")
        self.assertEqual(find_key(gemini, {"GOOGLE_API_KEY": " "}, stored), "file")
        self.assertIsNone(find_key(PROVIDERS["ollama"], {"OPENAI_API_KEY": KEY}, {}))

    def test_a_key_that_no_header_can_carry_is_refused_unseen(self):
        for key in (f"{KEY}\nX: 1", f"{KEY}…", f"Bearer {KEY}"):
            with self.assertRaisesRegex(InputError, "OPENAI_API_KEY") as caught:
                find_key(PROVIDERS["openai"], {"OPENAI_API_KEY": key}, {})
            self.assertNotIn("made-up", str(caught.exception))


class RedactTest(unittest.TestCase):
    def test_whole_escaped_and_long_partial_echoes_go(self):
        echoes = [
            KEY,
            KEY.replace("/", "\\/"),
            KEY.replace("+", "\\u002B"),
            KEY.replace("+", "\\\\u002b"),
            KEY.replace("+", "&#43;"),
            quote(KEY, safe=""),
            *(KEY[start : start + 12] for start in range(len(KEY) - 11)),
        ]
        for echo in echoes:
            with self.subTest(echo):
                self.assertEqual(redact(f"*{echo}* {echo}", [None, KEY]), "*[redacted]* [redacted]")

    def test_a_short_hint_stays_so_that_users_can_tell_their_keys_apart(self):
        text = f"Incorrect key {KEY[:8]}****{KEY[-4:]}"
        self.assertEqual(redact(text, [KEY]), text)

    def test_json_stays_valid(self):
        text = json.dumps("\n" + KEY[KEY.index("n4") + 1 :])
        self.assertEqual(json.loads(redact(text, [KEY])), "\n[redacted]")

    def test_a_dummy_key_goes_only_where_it_is_called_a_key(self):
        answer = '{"party": "test labs", "total": 1234, "term": "none", "x": "EMPTY"}'
        self.assertEqual(redact(answer, ["test", "1234", "none", "x", "EMPTY", ""]), answer)
        echo = "Incorrect API key provided: test. Bearer test"
        self.assertEqual(redact(echo, ["test"]), echo.replace("test", "[redacted]"))
