from server.common.outages import Outage

_BROKEN = "The search index is missing or damaged. A running server rebuilds it, and so does `hereabouts reindex`."


class IndexUnavailable(Outage):
    def __init__(self, why: str = _BROKEN) -> None:
        super().__init__(why)


class IndexBroken(IndexUnavailable):
    """Only a rebuild helps, where any other trouble is waited out."""
