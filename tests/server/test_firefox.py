"""Saving and exporting in Firefox, driven by Mozilla's Marionette client."""

import contextlib
import io
import shutil
import unittest
import warnings

from support import needs_module
from support.deciding import WorkspaceTest
from support.servers import Client

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
DECIDED = [("001", "supplier", "keep", "Bolt"), ("002", "total", "accept", "11.00")]


@needs_module("marionette_driver")
@unittest.skipUnless(FIREFOX, "needs Firefox on the PATH")
class FirefoxTest(WorkspaceTest):
    def start_firefox(self):
        # The client logs its version, and warns of its own imports and sockets.
        self.enter(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        self.enter(contextlib.redirect_stderr(io.StringIO()))
        from marionette_driver.marionette import Marionette

        prefs = {
            "network.dns.disabled": True,  # so that it reaches only this machine
            "browser.download.dir": str(self.folder),
            "browser.download.folderList": 2,
        }
        firefox = Marionette(
            bin=FIREFOX,
            port=0,
            headless=True,
            prefs=prefs,
            workspace=str(self.folder),
            gecko_log=str(self.folder / "firefox.log"),
        )
        self.addCleanup(firefox.cleanup)
        firefox.start_session()
        firefox.timeout.implicit = 30
        return firefox

    def test_saving_and_exporting(self):
        firefox = self.start_firefox()
        from marionette_driver import Keys, Wait

        def decide(address):
            firefox.navigate(address)
            firefox.find_element("css selector", ".cases button").click()
            firefox.actions.sequence("key", "keys").send_keys(f"ke11.00{Keys.RETURN}").perform()

        def wait_for(text):
            return firefox.find_element("xpath", f"//main//*[contains(text(), '{text}')]")

        self.command("report")
        decide((self.folder / "results.html").as_uri())
        firefox.refresh()
        wait_for("Export 2 decisions").click()
        exported = self.folder / "corrections.page.csv"
        Wait(firefox, 30).until(lambda _: exported.exists() and exported.stat().st_size)
        self.assertEqual(self.decided(exported.name), DECIDED)

        decide(Client.serving(self).url)
        wait_for("With your corrections (1 accept, 1 keep)")
        self.assertEqual(self.decided(), DECIDED)
