"""The README, the docs and the files in deploy/, taken apart for the tests that hold them against the code."""

import itertools
import re
import shlex
from functools import cached_property
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
_MARKDOWN = MarkdownIt("commonmark").enable("table")
_COMMAND_IN_DEPLOY = re.compile(r"(?:CMD|command:|test:) \[(.*)\]|ExecStart=(.*)")


class Page:
    def __init__(self, text, name="docs/made-up.md"):
        self.text, self.name = text, name

    @cached_property
    def tokens(self):
        return _MARKDOWN.parse(self.text) if self.name.endswith(".md") else []

    @cached_property
    def series(self):
        """Inline code, in runs that only a comma or "and" parts."""
        runs = []
        for token in self.tokens:
            runs.append([])
            for child in token.children or ():
                if child.type == "code_inline":
                    runs[-1].append(child.content)
                elif child.content.strip() not in ("", ",", "and"):
                    runs.append([])
        return [run for run in runs if run]

    @property
    def inline(self):
        return [code for run in self.series for code in run]

    def blocks(self, *languages):
        code = (token for token in self.tokens if token.type in ("fence", "code_block"))
        return [token.content for token in code if token.info in languages]

    @cached_property
    def commands(self):
        """The words of each shell command that is to be run as it stands."""
        if not self.name.endswith(".md"):
            return [re.findall(r'[^\s",]+', "".join(found)) for found in _COMMAND_IN_DEPLOY.findall(self.text)]
        lines = "".join(self.blocks("sh", "")).replace("\\\n", " ").replace("# or:", ";").splitlines()
        return [command for line in lines for command in commands_in(line)]

    @property
    def rows(self):
        """The cells of every table, as they are written."""
        rows = []
        for before, token in itertools.pairwise(self.tokens):
            if token.type == "tr_open":
                rows.append([])
            elif before.type == "td_open":
                rows[-1].append(token.content)
        return [row for row in rows if row]


def commands_in(line):
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&")
    lexer.whitespace_split = True
    return [list(words) for ends, words in itertools.groupby(lexer, lambda word: word in (";", "&", "&&")) if not ends]


def _read(*patterns):
    paths = sorted(path for pattern in patterns for path in ROOT.glob(pattern) if path.is_file())
    return [Page(path.read_text(), path.relative_to(ROOT).as_posix()) for path in paths if path.name != ".env"]


PAGES = _read("README.md", "ARCHITECTURE.md", "docs/*.md", "deploy/**/*")


def page(name):
    return next(each for each in PAGES if each.name == name)
