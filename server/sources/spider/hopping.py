"""One run of a spider. It reads one page of each site, adds the site's feeds, and queues the sites it links to."""

from collections import deque
from collections.abc import Iterable

from server.catalog.models import Origin
from server.common.errors import Refusal
from server.sources import addresses
from server.sources.addresses import home_page
from server.sources.feeds import reading
from server.sources.feeds.choices import budget_of
from server.sources.feeds.finding import add_finds, feeds_of
from server.sources.feeds.readers import pages
from server.sources.job import Job
from server.sources.spider.seeds import seeds_from
from server.sources.spider.visitor import Visitor

MOST_FEEDS_OF_A_SITE = 3
MOST_LINKS_OF_A_PAGE = 100
MOST_QUEUED, MOST_REMEMBERED = 2_000, 10_000


class Frontier:
    """The sites still to visit, nearest to the start first. It is kept from run to run."""

    def __init__(self, queued: Iterable[str], visited: Iterable[str]) -> None:
        self.queued, self.visited = deque(queued), dict.fromkeys(visited)

    def add(self, urls: Iterable[str]) -> None:
        known = set(map(_site_of, self.queued))
        sites = {_site_of(url): home_page(url) for url in urls}
        new = [url for site, url in sites.items() if site not in known and site not in self.visited]
        self.queued.extend(new[: min(MOST_LINKS_OF_A_PAGE, max(MOST_QUEUED - len(self.queued), 0))])

    def take(self) -> str:
        url = self.queued.popleft()
        self.visited[_site_of(url)] = None
        return url


def run(job: Job) -> None:
    source, report = job.source, job.report
    if not addresses.is_web(source.address):
        raise Refusal("A spider starts from a web address.")
    if job.mode.dry:
        raise Refusal("A spider has no dry run.")
    frontier = Frontier(job.memory.get("queued", ()), job.memory.get("visited", ()))
    if not frontier.queued:  # a new round
        frontier = Frontier([source.address], ())
    frontier.add(_seeds(job))
    visitor, budget, report.unit = Visitor(source.trusted_address), budget_of(job.options), "sites"
    tried = reached = added = 0
    job.progress.start("Visiting sites", budget)
    while frontier.queued and tried < budget:
        url, tried = frontier.take(), tried + 1
        try:
            feeds = _visit(url, visitor, frontier)
        except Refusal as refusal:
            report.skip("that could not be visited", url, str(refusal))
        else:
            reached += 1
            if source.pk is None:
                job.save_definition()
            added += add_finds(job, feeds, Origin.SPIDER)
        job.progress.advance()
    if not reached and not source.loaded_at:
        raise Refusal(f"No site could be visited. {next(iter(report.examples.values()))[0]}")
    job.progress.start("Saving")
    job.commit(may_be_empty=True, is_a_home=False)
    job.memory |= {"queued": list(frontier.queued), "visited": list(frontier.visited)[-MOST_REMEMBERED:]}
    report.notes.append(f"Sites visited: {reached:,}. Feeds added: {added:,}. Sites queued: {len(frontier.queued):,}.")


def _seeds(job: Job) -> list[str]:
    found = []
    for words in filter(None, map(str.strip, job.options.search_words.split(";"))):
        try:
            found += seeds_from(job.options.search_service, words)
        except Refusal as refusal:
            job.report.notes.append(f'The search service gave nothing for "{words}". {refusal}')
    return found


def _visit(url: str, visitor: Visitor, frontier: Frontier) -> list[str]:
    final_url, body = visitor.get(url)
    page = pages.read(reading.decoded(body), final_url)
    frontier.visited[_site_of(final_url)] = None
    frontier.add(page.links)
    return feeds_of(page, visitor.get, MOST_FEEDS_OF_A_SITE) if page.may_be_indexed else []


def _site_of(url: str) -> str:
    return home_page(url).partition("://")[2].removeprefix("www.")
