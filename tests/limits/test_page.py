"""docs/limits.md states the numbers that the code holds to."""

import re
from importlib import import_module
from operator import attrgetter
from pathlib import Path

from django.conf import settings

from server.accounts.limits import Limit

PAGE = Path(__file__).parents[2] / "docs/limits.md"
UNITS = {"kB": 10**3, "MB": 10**6, "GB": 10**9, "MiB": 2**20, "million": 10**6, "km": 1_000, "min": 60, "days": 86_400}
PERIODS = {"a minute": "60", "an hour": "3600", "a day": "86400"}


def of(module, names):
    constants = [attrgetter(name)(import_module(f"server.{module}")) for name in names.split()]
    return [number for each in constants for number in (each[1:] if isinstance(each, Limit) else [each])]


def held():
    """By the row's first cell."""
    blocks, seconds, block = of("api.clients", "BLOCKS_FROM_A_STRANGER BLOCK")
    return {
        "Address and headers": of("config.connections", "MAX_HEAD_BYTES"),
        "Body": [settings.DATA_UPLOAD_MAX_MEMORY_SIZE],
        "Body of a track import": of("api.positions", "MAX_IMPORT_BYTES"),
        "Values in a body": of("api.json", "BYTES_PER_VALUE"),
        "Time for a body": of("config.client_gate", "BODY_SECONDS SLOWEST_BYTES_PER_SECOND"),
        "Time to send headers, or to read on in a reply": of("config.connections", "STALL_SECONDS"),
        "Pipelined requests": of("config.connections", "MAX_PIPELINED"),
        "A websocket's message": [of("config.management.commands.serve", "SERVER_OPTIONS")[0]["ws_max_size"]],
        "A query": of("search.parse", "MAX_CHARACTERS MAX_WORDS"),
        "Text to geoparse": of("api.geoparsing", "MAX_CHARACTERS"),
        "A page being read: address, title and text": of("api.related", "LONGEST_URL LONGEST_TITLE LONGEST_TEXT"),
        "Radius around a page being read": of("api.related", "MOST_METRES"),
        "Positions in a batch": of("tracking.recording", "MAX_BATCH"),
        "A position's other fields": of("tracking.fixes", "MAX_DETAILS_BYTES MAX_DETAILS_DEPTH"),
        "An event's name and text": of("api.events", "LONGEST_NAME LONGEST_TEXT"),
        "Reach of an unofficial event": of("sources.events", "UNOFFICIAL_REACH_METRES"),
        "A status report": of("catalog.status", "MOST_KEYS LONGEST_KEY LONGEST_TEXT"),
        "Time for which a status holds": of("sources.live.reporting", "LONGEST_SECONDS LONGEST_SECONDS_OF_A_PERSON"),
        "Areas and devices of a subscription": of("api.subscriptions", "MAX_AREAS MAX_DEVICES"),
        "Radius of an area, and around a device": of("api.subscriptions", "MAX_RADIUS MAX_FOLLOWING_RADIUS"),
        "Areas followed without an account": of("api.following", "MAX_AREAS MAX_VERTICES"),
        "Vertices": of("geo.intricacy", "MAX_VERTICES"),
        "Vertices of one shape that has a radius": of("geo.intricacy", "MAX_WIDENED_VERTICES"),
        "Points, lines and rings": of("geo.intricacy", "MAX_PARTS"),
        "Length of the edges": of("geo.intricacy", "MAX_DEGREES"),
        "Crossings of a shape's edges": of("geo.intricacy", "MAX_CROSSINGS MAX_CLOSE_PAIRS"),
        "Subscriptions": of("alerts.subscriptions", "MAX_SUBSCRIPTIONS MAX_BYTES"),
        "Devices": of("tracking.devices", "MAX_DEVICES"),
        "Open websockets": of("api.sockets", "MAX_SOCKETS_PER_USER"),
        "API tokens, and as many forwarders'": of("accounts.tokens", "MAX_API_TOKENS"),
        "Signed-in browsers": of("accounts.tokens", "MAX_SESSIONS"),
        "Channels": of("alerts.channels.registration", "MAX_CHANNELS"),
        "Submissions": of("sources.submissions", "MOST_FOR_ONE_USER"),
        "Saved places, hidden sites and interests": of(
            "api.profile", "MAX_SAVED_PLACES MAX_HIDDEN_SITES MAX_INTERESTS"
        ),
        "Failed sign-ins to one account from one address": of("accounts.limits", "GUESSES_AT_ONE_ACCOUNT"),
        "Failed sign-ins from one address": of("accounts.limits", "GUESSES_FROM_ONE_ADDRESS"),
        "Failed sign-ins to one account": of("accounts.limits", "GUESSES_FROM_ANYWHERE"),
        "Open sign-ups": of("accounts.limits", "SIGN_UPS"),
        "New followers without an account": of("accounts.limits", "NEW_GUESTS"),
        "Suggestions for a page": of("api.related", "REQUESTS"),
        "Pages fetched for suggestions": of("api.related", "FETCHES"),
        "Unofficial events": of("accounts.limits", "UNOFFICIAL_EVENTS"),
        "A person's status reports": of("sources.live.reporting", "PEOPLES_REPORTS"),
        "Test messages": of("accounts.limits", "TEST_MESSAGES"),
        "Crawls on demand": of("sources.site.demands", "CRAWLS"),
        "New submissions": of("accounts.limits", "SUBMISSIONS"),
        "Calls without a token or a session": [blocks * block, seconds, block],
        "What counts as one call more": of("api.geoparsing", "CHARACTERS_PER_REQUEST")
        + of("api.following", "VERTICES_PER_REQUEST"),
        "Threads": of("config.client_gate", "THREADS_PER_STRANGER"),
        "Waiting in one web process": of("config.client_gate", "MOST_WAITING MOST_WAITING_BYTES"),
        "A download or an upload": of("sources.fetching", "MOST_BYTES MOST_EXTRACT_BYTES"),
        "Time for a download": of("outbound.download", "SILENCE_SECONDS GRACE_SECONDS SLOWEST_BYTES_PER_SECOND"),
        "Redirects": of("outbound.download", "MOST_REDIRECTS"),
        "An archive": of("sources.files.archives", "MOST_MEMBERS MOST_BYTES ALWAYS_ALLOWED_BYTES HIGHEST_RATIO"),
        "Archives within archives": of("sources.files.opening", "DEEPEST_NESTING"),
        "A line of a table": of("sources.files.delimited", "LONGEST_LINE"),
        "JSON other than GeoJSON": of("sources.files.objects", "MOST_BYTES"),
        "A feed": of("sources.feeds.dialects", "LIMITS.most_bytes"),
        "Time for a feed": of("sources.feeds.dialects", "LIMITS.silence LIMITS.grace LIMITS.slowest"),
        "Items of a feed": of("sources.feeds.items", "MOST_ITEMS"),
        "Items of a feed that was submitted or found": of("sources.feeds.loading", "MOST_FROM_A_STRANGER"),
        "A warning that a feed links to": of("sources.feeds.linked", "_LIMITS.most_bytes"),
        "Vertices of an item's shape": of("sources.feeds.readers.shapes", "MOST_VERTICES"),
        "Feeds from one OPML list or spider": of("sources.feeds.finding", "MOST_FINDS"),
        "A page fetched for suggestions": of("sources.shared_pages", "LIMITS.most_bytes"),
        "A PDF or an office file": of("outbound.scrapy_handler", "MOST_DOCUMENT_BYTES"),
        "A page or a sitemap": of("sources.site.fetching.sitemaps", "MOST_BYTES"),
        "Time for one": of("outbound.scrapy_handler", "GRACE_SECONDS SLOWEST_BYTES_PER_SECOND"),
        "A page's markup": of("sources.site.fetching.web_pages", "MOST_CHARACTERS"),
        "An office file, unpacked": of("sources.site.fetching.documents", "MOST_UNPACKED_BYTES"),
        "Memory of the process that reads them": of("sources.site.fetching.process", "MOST_BYTES"),
        "Text indexed": of("sources.site.fetching.documents", "LONGEST_TEXT MOST_PDF_PAGES"),
        "Links of a page, addresses of a sitemap, and sitemaps": of(
            "sources.site", "fetching.web_pages.MOST_LINKS fetching.sitemaps.MOST_ADDRESSES"
        )
        + of("sources.site.frontier", "MOST_SITEMAPS"),
        "Text searched for places": of("sources.extraction.patterns", "LONGEST_TEXT")
        + of("sources.extraction.localities", "MOST_NUMBERS"),
        "Places for each way of finding them, and events": of("sources.extraction.finding", "MOST_PLACES")
        + of("sources.extraction.stated", "MOST_EVENTS"),
        "Elements with microdata, RDFa or microformats": of("sources.extraction.syntaxes", "MOST_MARKED_ELEMENTS"),
        "A message": of("community.messages", "Kind.request_bytes"),
        "Time for a message": of("config.peer_gate", "BODY_SECONDS"),
        "Messages from one key": [*of("community.messages", "Kind.per_minute"), 60],
        "Messages from one address": [*of("community.answering", "PER_NETWORK_AND_MINUTE"), 60],
        "Messages waiting in one web process": of("config.peer_gate", "MOST_WAITING MOST_PER_NETWORK MOST_PER_SENDER"),
        "Peers": of("community.peers", "MOST_PEERS MOST_PER_NETWORK"),
    }


def numbers_in(cell):
    cell = re.sub("|".join(PERIODS), lambda period: PERIODS[period[0]], cell)
    return [
        int(digits.replace(",", "")) * UNITS.get(unit, 1)
        for digits, unit in re.findall(r"(\d[\d,]*)(?: ([^\W\d]+))?", cell)
    ]


def test_every_row_gives_the_numbers_of_the_code():
    tables = re.findall(r"^\| Limit \| Value .*\n.*\n((?:\|.*\n)+)", PAGE.read_text(), re.MULTILINE)
    rows = [row.split("|") for table in tables for row in table.splitlines()]
    assert {cells[1].strip(): numbers_in(cells[2]) for cells in rows} == held()
