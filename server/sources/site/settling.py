"""What can be told only of a whole site: link ranks, which page a place belongs to, its feeds, and what has gone."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from server.catalog.models import Origin
from server.catalog.records import Record, decode
from server.common.locks import writing
from server.sources.extraction.extractor import merged
from server.sources.feeds.finding import add_finds
from server.sources.job import Job
from server.sources.site.link_graph import LinkGraph
from server.sources.site.pages import Pages
from server.sources.site.records import at_its_find

MOST_FEEDS = 20  # some sites have one for every tag


def settle(job: Job, pages: Pages) -> None:
    """Makes the source hold exactly its indexed pages and what is on them."""
    graph, feeds = LinkGraph(pages), [(page.depth, page.url) for page in pages.values() if page.state == "feed"]
    sightings = defaultdict[str, list[tuple[int, str, Record]]](list)
    for page, contents in job.progress.track(pages.all_contents(), "Ranking by links"):
        feeds += [(page.depth, url) for url in contents.feeds]
        graph.add(page.key, contents.links)
        for find in contents.finds if page.state == "indexed" else ():
            sightings[find.source_id].append((page.depth, page.key, find))
    prominences, names = graph.prominences(), graph.names()
    for page in [page for page in pages.values() if page.state == "gone" or page.form is not None]:
        if page.parent and not graph.is_linked(page.key):
            pages.drop(page.key)
    with writing():
        pages.save()
    finds = [merged([find for *_, find in sorted(each, key=lambda seen: seen[:2])]) for each in sightings.values()]
    job.stage(finds)
    job.stage(_ranked(job, pages, prominences, names, finds))
    job.commit(may_be_empty=True, is_a_home=False, may_lose_most=True)
    # What users write may be on a site too, so its feeds' warnings are not official.
    if added := add_finds(job, list(dict.fromkeys(url for _, url in sorted(feeds)))[:MOST_FEEDS], Origin.SPIDER):
        job.report.notes.append(f"Feeds added as sources of their own: {added:,}.")


def _ranked(
    job: Job, pages: Pages, prominences: dict[str, float], names: dict[str, tuple[str, ...]], finds: list[Record]
) -> Iterator[Record]:
    by_page = defaultdict[str, list[Record]](list)
    for find in finds:
        by_page[find.url].append(find)
    for key, stored in job.source.resources.values_list("own_id", "record").iterator():
        if key in pages and pages[key].state == "indexed":
            record = decode(stored)
            record = at_its_find(record, by_page.get(record.url, ()))
            yield replace(record, prominence=prominences[key], link_texts=names.get(key, ()))
