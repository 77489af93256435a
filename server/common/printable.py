import re

# Controls, line separators, what overrides the direction of writing, and the halves of characters that UTF-8 refuses.
CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line that can neither take over a terminal nor forge another line. Every script and emoji stays whole."""
    return CONTROLS.sub(" ", text)


def printable_lines(text: str) -> str:
    """The same for a file, which may be printed too, but keeps its line ends and tabs."""
    return CONTROLS.sub(lambda found: found[0] if found[0] in "\t\n\r" else " ", text)
