"""Today's code keeps what release 0.1.0 promised, and never pays again for what it stored.

A failure here means that users' workspaces or scripts would break. Fix the code, not the fixture.
"""

import json

from support import ROOT, FolderTest, needs_posix

from compatibility.scenarios import FIXTURE, User, play


def recorded(name):
    return json.loads((FIXTURE / f"{name.replace(' ', '-')}.json").read_bytes())


class FirstReleaseTest(FolderTest):
    maxDiff = None

    def check(self, scenario):
        """Same statuses, request bytes and pinned values as the release, and at least its keys."""
        release = recorded(scenario)

        def respond(method, path, body, headers):
            reply = release["replies"].get(f"{path} {body}")
            if reply is None:
                return 400, '{"error": {"message": "the release never sent this request"}}'
            return 200, reply.replace("//HOST/", f"//{headers['Host']}/")

        for title, now, text in play(scenario, ROOT, self.folder / "workspace", respond):
            with self.subTest(title):
                then = release["steps"][title]
                self.assertEqual(now["posted"], then["posted"])
                self.assertFalse(now["extractor_called"])
                self.assertEqual(now["status"], then["status"], text)
                self.assertEqual(set(then["keys"]) - set(now["keys"]), set(), "keys are gone")
                changed = {
                    path: {"then": value, "now": now["values"].get(path)}
                    for path, value in then["values"].items()
                    if now["values"].get(path) != value
                }
                self.assertEqual(changed, {})

    def test_reports_give_the_same_scores_and_costs(self):
        self.check("report")

    def test_finished_runs_send_nothing(self):
        self.check("finished runs")

    @needs_posix
    def test_a_finished_command_is_not_run_again(self):
        self.check("command run")

    def test_a_half_finished_run_sends_the_same_bytes_for_the_rest(self):
        self.check("half-finished run")

    def test_open_batches_are_collected_and_not_submitted_again(self):
        self.check("open batches")

    def test_new_runs_have_the_same_identities_and_requests(self):
        self.check("new runs")

    def test_a_finished_study_sends_nothing(self):
        self.check("study")

    def test_gates_read_the_snapshots_and_the_policy(self):
        self.check("gates")

    def test_other_commands_keep_their_statuses_and_keys(self):
        self.check("other commands")

    def test_the_python_api_keeps_its_names_and_resumes_a_function(self):
        self.check("python")

    def test_the_http_api_keeps_its_routes_and_keys(self):
        self.check("http")

    def test_every_command_keeps_its_flags(self):
        user = User(ROOT, self.folder, "http://127.0.0.1")
        for command, flags in recorded("flags").items():
            with self.subTest(command):
                self.assertEqual(set(flags.split()) - set(user.flags(command)), set())
