class Refusal(Exception):
    """Something that was asked for cannot be done. The message is a plain sentence for whoever asked."""


class TooOften(Refusal):
    def __init__(self, what: str, seconds: int) -> None:
        super().__init__(f"Too many {what}. Try again in {-(-seconds // 60)} min.")
        self.seconds = seconds


class UnusableDatabase(Refusal):
    def __init__(self, error: BaseException, what: str = "cannot be used") -> None:
        while not hasattr(error, "sqlstate") and error.__context__:  # Django wraps PostgreSQL's words in its own
            error = error.__context__
        cause = str(error).partition("\n")[0].removeprefix("connection failed: ").rstrip(".")
        advice = " Its user must own it." if getattr(error, "sqlstate", "") == "42501" else ""
        super().__init__(f"The database of HEREABOUTS_DATABASE_URL {what}: {cause}.{advice}")
