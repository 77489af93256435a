import pytest
from django.test import override_settings

from server.accounts import limits
from server.alerts import lifecycle
from server.catalog.models import Source, Submission
from server.sources import running, submissions
from tests.support.feeds import alert, held_by, home_page, info, item, rss
from tests.support.worlds import HERE, names

BAKERY = {"name": "Ana's <b>", "lon": HERE[0], "lat": HERE[1], "category": "bakery"}
ARTICLE = "<nav>Sassari</nav><article><p>Heavy rain flooded streets in Cagliari.</p></article>"


@pytest.fixture
def site(publisher):
    with override_settings(PRIVATE_HOSTS=[publisher.url.partition("//")[2]], CRAWL_DELAY=0):
        yield publisher


def after_running(user, url):
    assert user.post("submissions", url=url)["state"] == "queued"
    running.run_next_due()
    return user.get("submissions")["results"][-1]


def test_a_submitted_warning_is_not_official_and_a_private_hosts_stays_private(owner, site):
    state = after_running(owner, site.put("/warning", alert("1", info(severity="Extreme"))))
    assert [each.official for each in held_by(state["source_name"])] == [False]
    assert (state["state"], Source.objects.get().visibility) == ("listed", "private")
    assert owner.request("POST", "submissions", {"url": state["url"]}).status_code == 200


def test_a_home_page_gives_its_feed_and_an_article_itself(owner, site):
    site.put("/news", rss(item("Story")))
    home = after_running(owner, site.put("/", home_page("/news")))
    article = after_running(owner, site.put("/2026/flood", home_page("/news", body=ARTICLE)))
    assert [each.name for each in held_by(home["source_name"])] == ["Story"]
    assert [(each.kind, each.address.town) for each in held_by(article["source_name"], "page", "feed")] == [
        ("page", "Cagliari")
    ]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ('<opml><outline xmlUrl="/a"/></opml>', "only the operator"),
        ("name,lat,lon\nA,1,1", "not a feed"),
        (home_page(), "not allow"),
    ],
)
def test_a_failure_is_told(owner, site, content, problem):
    site.put("/robots.txt", "User-agent: *\nDisallow: /")
    state = after_running(owner, site.put("/a/b", content))
    assert (state["state"], problem in state["problem"], Source.objects.count()) == ("failed", True, 1)


def test_a_private_address_is_refused_and_not_fetched(owner, publisher):
    for url in (publisher.url, f"http://localhost:{publisher.server_port}/", "file:///feed.xml"):
        assert owner.refusal("POST", "submissions", {"url": url})[0] == 400
    assert (publisher.asked, Submission.objects.count()) == ([], 0)


def test_a_submitted_source_has_no_exemption_of_its_own(owner, site):
    owner.post("submissions", url=site.put("/news", rss(item("Story"))))
    with override_settings(PRIVATE_HOSTS=[]):
        running.run_next_due()
    assert (site.asked, owner.get("submissions")["results"][0]["state"]) == ([], "failed")


def test_a_place_is_listed_and_withdrawn(owner, person):
    state = owner.post("submissions", BAKERY)
    assert (state["state"], names("bakery"), person("other").get("submissions")["results"]) == (
        "listed",
        [BAKERY["name"]],
        [],
    )
    owner.call("DELETE", f"submissions/{state['id']}")
    assert names("bakery") == []


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"name": "x", "lat": 1},
        {**BAKERY, "lat": 91},
        {**BAKERY, "url": "javascript:x()"},
        {**BAKERY, "category": "qqzz"},
    ],
)
def test_bad_input(owner, body):
    assert owner.refusal("POST", "submissions", body)[0] == 400


def test_the_quota(owner):
    replies = [
        owner.request("POST", "submissions", {**BAKERY, "name": str(n)}) for n in range(limits.SUBMISSIONS.most + 1)
    ]
    assert [each.status_code for each in replies] == [201] * limits.SUBMISSIONS.most + [429]


def test_the_operator_reviews_and_removes_in_the_admin(owner, person, site):
    operator, url, page = (
        person("operator", admin=True),
        site.put("/news", rss(item("Story"))),
        "/admin/catalog/submission/",
    )

    def act(action):
        chosen = "".join(f"&_selected_action={each.pk}" for each in Submission.objects.all())
        operator.request("POST", page, f"action={action}{chosen}", content_type="application/x-www-form-urlencoded")
        while running.run_next_due():
            pass
        return [each["state"] for each in owner.get("submissions")["results"]]

    with override_settings(REVIEW_SUBMISSIONS=True):
        assert [owner.post("submissions", body)["state"] for body in (BAKERY, {"url": url})] == ["pending"] * 2
    assert (running.run_next_due(), names("bakery")) == (False, [])
    assert "Ana&#x27;s &lt;b&gt;" in operator.request("GET", page).text
    assert owner.request("GET", page).status_code == 403
    assert act("accept") == ["listed"] * 2
    assert act("remove") == ["removed"] * 2
    assert (names("bakery"), Source.objects.filter(address=url).exists()) == ([], False)
    assert person("other").refusal("POST", "submissions", {"url": url}) == (
        400,
        "The operator has removed that address.",
    )


def test_what_a_deleted_account_submitted_goes(owner):
    owner.post("submissions", BAKERY)
    lifecycle.delete_user(owner.user)
    submissions.remove_orphans()
    assert names("bakery") == []
