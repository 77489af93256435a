import re

from playwright.sync_api import expect

from tests.support.installation import wait_until
from tests.support.people import circle
from tests.support.phones import PushService, inbox, settle, tab, title, worker_of
from tests.support.worlds import HERE, away

IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X)"
TAP = """async () => {
  const [notification] = await registration.getNotifications();
  const event = new NotificationEvent("notificationclick", { notification });
  event.waitUntil = (work) => work.catch(() => {}); // only a real tap may focus a window
  dispatchEvent(event);
}"""


def publish(author, name, at=HERE):
    return author.post("events", name=name, lat=at.lat, lon=at.lon)


def test_an_alert_from_a_place_is_edited_paused_and_deleted(town, member):
    page = member("editor")
    page.goto(f"{town.url}/#/place/{town.search('Posti')[0]['id']}")
    page.get_by_role("link", name="Alert me").tap()
    page.get_by_role("button", name="When I arrive").tap()
    page.get_by_role("link", name=re.compile("^Posti")).tap()
    page.get_by_label("Alert me when").select_option("dwell")
    page.get_by_label("For how many minutes").fill("10")
    page.get_by_label("Radius").fill("250")
    page.get_by_text("Quiet hours and expiry").tap()
    page.get_by_label("Quiet from").fill("22:00")
    page.get_by_label("Quiet until").fill("07:00")
    page.get_by_role("button", name="Save").tap()
    page.get_by_role("switch", name="Posti").uncheck()
    expect(page.get_by_role("list", name="My alerts")).to_contain_text("stays for 10 mins · Paused")
    [stored] = page.api.get("subscriptions")["results"]
    assert (stored["radius"], stored["paused"], stored["quiet_hours"]["end"]) == (250, True, "07:00:00")
    page.get_by_role("link", name=re.compile("^Posti")).tap()
    page.get_by_role("button", name="Delete").tap()
    expect(page.get_by_text("You have no alerts")).to_be_visible()


def test_a_drawn_area_hears_of_an_event_reported_by_a_long_press(town, member):
    at = away(3_000, 0)
    page = member("drawer", at)
    settle(page)
    page.goto(f"{town.url}/#/alerts/draw")
    for count, corner in enumerate(((60, 70), (270, 70), (270, 290), (60, 290)), start=1):
        expect(page.get_by_text(f"Corners so far: {count - 1}")).to_be_visible()
        page.mouse.click(*corner)
    page.get_by_role("button", name="When an event is reported here").tap()
    expect(page.get_by_role("list", name="My alerts")).to_contain_text("Events in the area")

    tab(page, "Search")
    settle(page)
    touch = page.context.new_cdp_session(page)
    touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": 120, "y": 140}]})
    expect(title(page)).to_have_text("This spot")
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert page.url.endswith("/#/spot")
    page.get_by_role("button", name="Report an event").tap()
    page.get_by_label("What is happening").fill("<b>Burst pipe</b>")
    page.get_by_role("button", name="Publish").tap()
    expect(title(page)).to_have_text("<b>Burst pipe</b>")
    expect(page.locator("#unread")).to_have_text("1 unread")
    page.get_by_role("button", name="Remove").tap()
    expect(page.get_by_text("The event was removed")).to_be_visible()
    assert town.search("burst pipe", kind="event") == []


def test_a_lost_socket_catches_up_once_and_in_order(member):
    at, line = away(6_000, 0), {"up": True, "sockets": []}

    def through_a_line_that_can_break(page):
        def connect(socket):
            line["sockets"].append(socket)
            return socket.connect_to_server() if line["up"] else socket.close()

        page.route_web_socket("**/ws/alerts*", connect)

    page = member("commuter", at, "--official", prepare=through_a_line_that_can_break)
    page.api.post("subscriptions", on="match", kind="event", **circle(100, at))
    tab(page, "Alerts")
    publish(page.api, "First", at)
    expect(inbox(page)).to_have_text(["First, unread"])
    line["up"] = False
    line["sockets"][-1].close()
    for name in ("Second", "Third"):
        publish(page.api, name, at)
    wait_until(lambda: page.api.get("alerts")["last"] == 3)
    assert inbox(page).count() == 1
    line["up"] = True
    expect(inbox(page)).to_have_text(["Third, unread", "Second, unread", "First, unread"])
    expect(page.locator("#unread")).to_have_text("3 unread")


def test_push_is_turned_on_tested_and_shown_by_the_service_worker(town, member, receiver):
    service = PushService(receiver, "/member")
    page = member("pushed", script=service.script)
    page.goto(f"{town.url}/#/alerts/delivery")
    page.get_by_role("switch", name="Notifications on this phone").check()
    page.get_by_role("button", name="Send a test").tap()
    expect(page.get_by_text("Last delivered")).to_be_visible()
    assert service.deliver(page, service.messages[0]) == ["Hereabouts"]
    page.get_by_role("switch", name="Notifications on this phone").uncheck()
    expect(page.get_by_role("button", name="Send a test")).to_have_count(0)
    assert page.api.get("channels")["results"] == []


def test_a_resident_follows_by_link_without_an_account_and_a_tap_opens_the_event(town, phone, receiver):
    service, post_office = PushService(receiver, "/resident"), town.search("Posti")[0]
    page = phone(f"{town.url}/#/follow?place={post_office['id']}", script=service.script)
    page.get_by_role("button", name="Notify me").tap()
    expect(page.get_by_text("This phone is following it")).to_be_visible()
    publish(town.add_user("council", "--official"), "Street closed", away(1_300))
    assert service.deliver(page, wait_until(lambda: service.messages)[0]) == ["Street closed"]
    worker_of(page).evaluate(TAP)
    expect(title(page)).to_have_text("Street closed")

    tab(page, "Alerts")
    page.get_by_role("link", name="Posti").tap()
    page.get_by_role("button", name="Stop following").tap()
    expect(page.get_by_role("button", name="Notify me")).to_be_visible()


def test_an_iphone_is_told_of_the_home_screen_and_will_start_at_the_link(town, phone):
    link = f"/#/follow?place={town.search('Posti')[0]['id']}"
    page = phone(town.url + link, user_agent=IPHONE)
    expect(page.get_by_text("Add to Home Screen")).to_be_visible()
    assert town.http.get(page.locator("link[rel=manifest]").get_attribute("href")).json()["start_url"] == link


def test_a_webhook_is_added_and_tested(town, member, receiver):
    page = member("hooked")
    page.goto(f"{town.url}/#/alerts/delivery")
    hook = page.locator("details", has_text="Add a webhook")
    hook.locator("summary").tap()
    hook.get_by_label("Address").fill(f"{receiver.url}/hook")
    hook.get_by_role("button", name="Add").tap()
    expect(page.locator(".copyable code")).to_contain_text("whsec_")
    page.get_by_role("button", name="Send a test").tap()
    expect(page.get_by_text("Last delivered")).to_be_visible()
    assert receiver.at("/hook")[0].json()["type"] == "test"
