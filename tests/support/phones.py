"""Chromium, as a phone or a desktop."""

import json
import shutil

from playwright.sync_api import expect

from tests.support.installation import wait_until
from tests.support.receivers import BrowserKeys

PASSWORD = "correct horse"
# Tests talk only to loopback.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
GRAPHICS = ["--enable-unsafe-swiftshader", "--disable-gpu"]  # only WebGL goes through the emulated graphics card
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
KEEP_PIXELS = """const real = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (type, options) {
  return real.call(this, type, { ...options, preserveDrawingBuffer: true });
};"""
PIXELS = """((map) => {
  const pen = new OffscreenCanvas(map.width, map.height).getContext("2d");
  pen.drawImage(map, 0, 0);
  return pen.getImageData(0, 0, map.width, map.height).data;
})(document.querySelector("#map canvas"))"""
# Chromium drops a notification if it is asked for them while that one is on its way to the screen.
NOTE_WHEN_SHOWN = """() => {
  const show = registration.showNotification.bind(registration);
  registration.showNotification = (...given) => show(...given).then(() => { self.isShown = true; });
}"""


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=find_chromium(), args=[*QUIET, *GRAPHICS])


def new_context(browser, position=None, device=PHONE, **options):
    """`position` is a Point. Without it, location is denied."""
    located = {"geolocation": {"latitude": position.lat, "longitude": position.lon}} if position else {}
    permissions = ["notifications", *(["geolocation"] if position else [])]
    usual = {"reduced_motion": "reduce", "locale": "en-IE", "permissions": permissions}
    return browser.new_context(**{**usual, **device, **located, **options})


def settle(page):
    expect(page.locator("#view")).to_have_attribute("aria-busy", "false")
    page.evaluate("new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))")
    expect(page.locator("#map")).to_have_attribute("aria-busy", "false")


def move(page, position):
    page.context.set_geolocation({"latitude": position.lat, "longitude": position.lon})


def submit(page, text):
    page.get_by_role("searchbox").fill(text)
    page.get_by_role("searchbox").press("Enter")


def search(page, text):
    """Returns once the answer is final. Until then suggestions may stand in, with chips and rows of their own."""
    submit(page, text)
    expect(page.locator("#view")).to_have_attribute("aria-busy", "false")


def results(page):
    return page.get_by_role("list", name="Results").locator(".name")


def names_of(found):
    return [each["name"] or each["label"] for each in found]


def inbox(page):
    return page.get_by_role("list", name="Inbox").locator(".name")


def title(page):
    return page.get_by_role("heading", level=1)


def tab(page, name):
    page.locator("#tabs").get_by_role("link", name=name).click()


def give_credentials(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Password").press("Enter")


def worker_of(page):
    """Once it controls the page."""
    wait_until(lambda: page.evaluate("Boolean(navigator.serviceWorker.controller)"))
    return page.context.service_workers[-1]


class PushService:
    """Chromium's own push service is on the internet. This one hands out a local endpoint, and delivers as it would."""

    def __init__(self, receiver, path):
        self.receiver, self.path, self.keys = receiver, path, BrowserKeys()
        subscription = json.dumps({"endpoint": receiver.url + path, "keys": self.keys.public})
        self.script = f"PushManager.prototype.subscribe = async () => ({{ toJSON: () => ({subscription}) }});"

    @property
    def messages(self):
        return [self.keys.decrypt(request.body) for request in self.receiver.at(self.path)]

    def deliver(self, page, message):
        """Returns the titles of the notifications that are then shown."""
        session, registrations = page.context.new_cdp_session(page), []
        session.on(
            "ServiceWorker.workerRegistrationUpdated", lambda event: registrations.extend(event["registrations"])
        )
        worker = worker_of(page)
        worker.evaluate(NOTE_WHEN_SHOWN)
        session.send("ServiceWorker.enable")
        wait_until(lambda: page.evaluate("true") and registrations)  # events arrive during a call
        target = {"origin": registrations[0]["scopeURL"], "registrationId": registrations[0]["registrationId"]}
        session.send("ServiceWorker.deliverPushMessage", {**target, "data": json.dumps(message)})
        wait_until(lambda: worker.evaluate("self.isShown"))
        return worker.evaluate("async () => (await registration.getNotifications()).map(({ title }) => title)")
