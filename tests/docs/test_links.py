"""Links, anchors and the paths of files in the docs lead somewhere."""

import itertools
import os
import re
from functools import cache
from pathlib import Path

import pytest

from tests.support.manual import PAGES, ROOT, Page, page

FOLDERS = (".ci", "benchmarks", "deploy", "docs", "fixtures", "geonames", "mobile_client", "server", "tests")
PATH = re.compile(rf"({'|'.join(FOLDERS)})/[\w./-]*|\w[\w/-]*\.(py|toml)|\w[\w/-]*/[\w-]+\.(js|txt)")


@cache
def every_path():
    found = [*ROOT.iterdir(), *(path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))]
    return [f"/{path.relative_to(ROOT).as_posix()}" for path in found]


def links_in(page):
    """Within the repository, as a path from its root and an anchor."""
    children = [child for token in page.tokens for child in token.children or ()]
    links = [child.attrs.get("href") or child.attrs.get("src") for child in children]
    for link in (*filter(None, links), *re.findall(r'<img src="(.+?)"', page.text)):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield os.path.normpath(Path(page.name).parent / path) if path else page.name, anchor


@cache
def anchors_of(name):
    """As GitHub makes them."""
    tokens = Page((ROOT / name).read_text()).tokens
    headings = (token.content for before, token in itertools.pairwise(tokens) if before.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_in(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in links_in(page)
        if not (ROOT / path).exists() or (anchor and anchor not in anchors_of(path))
    ]
    words = [*" ".join(page.inline).split(), *(word for command in page.commands for word in command)]
    # A page may give a path from within the package that it is about.
    paths = (word.rstrip("/") for word in words if PATH.fullmatch(word))
    return broken + [path for path in paths if not any(each.endswith(f"/{path}") for each in every_path())]


def test_links_and_paths_lead_somewhere():
    assert {page.name: broken for page in PAGES if (broken := broken_in(page))} == {}


def test_the_readme_leads_to_every_page():
    pages = {page.name for page in PAGES if page.name.endswith(".md")}
    assert pages - {path for path, _ in links_in(page("README.md"))} == {"README.md"}


@pytest.mark.parametrize(
    "text",
    [
        "[Running](run.md)",
        "[Settings](running.md#setings)",
        "| A |\n|---|\n| ![A chart](chart.svg) |",
        '<img src="screenshots/nothing.jpg">',
        "The weights are in `search/weighs.py`.",
        "```sh\ncp deploy/Cadyfile /etc/caddy/\n```",
    ],
)
def test_a_broken_one_is_noticed(text):
    assert len(broken_in(Page(text))) == 1
