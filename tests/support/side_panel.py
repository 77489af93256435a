"""Chromium with the extension that a server offers, used through its toolbar button and its real side panel."""

import io
import zipfile

from playwright.sync_api import expect

from tests.support.installation import wait_until
from tests.support.phones import QUIET, find_chromium

# Without this in its driver's environment, Playwright passes a side panel over.
DRIVER_ENVIRONMENT = {"PW_CHROMIUM_ATTACH_TO_OTHER": "1"}


class Reader:
    def __init__(self, playwright, server, folder):
        zipfile.ZipFile(io.BytesIO(server.http.get("/api/v1/extension/chromium.zip").content)).extractall(
            folder / "panel"
        )
        self.context = playwright.chromium.launch_persistent_context(
            folder / "profile",
            executable_path=find_chromium(),
            args=[*QUIET, "--enable-unsafe-extension-debugging", "--window-size=1100,900"],
            ignore_default_args=["--disable-extensions"],
            no_viewport=True,
            locale="en-IE",
        )
        self.requests, self.errors, self.tab = [], [], self.context.pages[0]
        self.context.on("request", lambda request: self.requests.append(request))
        self.context.on("weberror", lambda error: self.errors.append(error.error.stack))
        self._browser = self.context.browser.new_browser_cdp_session()
        self.id = self._browser.send("Extensions.loadUnpacked", {"path": str(folder / "panel")})["id"]
        worker = self.wait_for(lambda: self.context.service_workers)[0]
        self.wait_for(lambda: worker.evaluate("globalThis.chrome?.action?.onClicked.hasListeners()"))

    def wait_for(self, condition):
        return wait_until(
            lambda: self._browser.send("Browser.getVersion") and condition()
        )  # events arrive during a call

    def press_toolbar_button(self):
        """Returns the panel."""

        def tabs():
            targets = self._browser.send("Target.getTargets", {"filter": [{"type": "tab"}]})["targetInfos"]
            return [each["targetId"] for each in targets if each["url"] == self.tab.url]

        self._browser.send("Extensions.triggerAction", {"id": self.id, "targetId": self.wait_for(tabs)[0]})
        panel = self.wait_for(lambda: [page for page in self.context.pages if page.url.endswith("/panel.html")])[0]
        expect(panel.locator("#controls")).not_to_be_empty()
        return panel

    def consent_to(self, pattern):
        """No test can reach the browser's own prompt. What was granted on its extensions page needs none."""
        page = self.context.new_page()
        page.goto("chrome://extensions")
        page.evaluate("([id, host]) => chrome.developerPrivate.addHostPermission(id, host)", [self.id, pattern])
        page.close()
        self.tab.bring_to_front()

    def sent(self, but_to):
        """Every request that went anywhere but to the sites being read."""
        return [each for each in self.requests if each.url.startswith("http") and not each.url.startswith(but_to)]
