class Refusal(Exception):
    """Something that was asked for cannot be done. The message is a plain sentence for whoever asked."""


class TooOften(Refusal):
    def __init__(self, what: str, seconds: int) -> None:
        super().__init__(f"Too many {what}. Try again in {-(-seconds // 60)} min.")
        self.seconds = seconds


class TooLarge(Refusal):
    def __init__(self, most_bytes: int) -> None:
        super().__init__(f"The body can be at most {most_bytes // 1_000_000} MB.")
