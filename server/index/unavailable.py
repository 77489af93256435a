from server.common.errors import Refusal


class IndexUnavailable(Refusal):
    def __init__(self, why: str = "The search index is missing or damaged. `hereabouts reindex` rebuilds it.") -> None:
        super().__init__(why)


class IndexBroken(IndexUnavailable):
    """Only a rebuild helps, where any other trouble is waited out."""
