"""Commands in the docs parse with the real parsers, and the docs leave none out."""

import argparse
import re
from functools import cache
from typing import NamedTuple

import pytest
from django.core.management import CommandError, get_commands, load_command_class

from benchmarks.__main__ import BENCHMARKS
from server.config.cli import USAGE
from server.config.dispatch import COMMANDS, DJANGO_COMMANDS
from tests.support.manual import PAGES, ROOT, Page, commands_in

TARGETS = re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
PLACEHOLDER = re.compile(r"[A-Z]+([,|].*|\.\.\.)?")
SHARE_OPTIONS = ("load", "source")


class Use(NamedTuple):
    words: list  # those after `hereabouts`
    is_whole: bool  # a mention in a sentence may leave out what is required


@cache
def parsers(is_whole=True):
    """By the words that lead to each."""
    found = {}

    def add(path, parser):
        found[path], parser.allow_abbrev = parser, False
        for group in parser._mutually_exclusive_groups:
            group.required &= is_whole
        for action in parser._actions:
            action.required &= is_whole
            if isinstance(action, argparse._SubParsersAction):
                for name, subparser in action.choices.items():
                    add((*path, name), subparser)

    for name in (*COMMANDS, *DJANGO_COMMANDS):
        add((name,), load_command_class(get_commands()[name], name).create_parser("hereabouts", name))
    return found


def options_of(parser):
    shown = (action for action in parser._actions if action.help != argparse.SUPPRESS and action.dest != "help")
    return [action for action in shown if action.option_strings]


def path_of(words):
    return tuple(words[:2]) if tuple(words[:2]) in parsers() else tuple(words[:1])


def words_of(code):
    """A synopsis counts with all its optional parts."""
    (words, *_) = commands_in(re.sub(r"[\[\]…]", "", code).replace("...", "X" if " ...]" in code else ""))
    return words


def after(program, words):
    places = [place for place, word in enumerate(words) if re.fullmatch(rf"(.*/)?(?:{program})", word)]
    return words[places[-1] + 1 :] if places else []


def uses_in(page):
    for words in page.commands:
        yield from _uses([word.strip("[]").replace("...", "") or "X" for word in words], is_whole=True)
    for first, *others in page.series:
        if first.split()[0] in COMMANDS and " " in first:
            first = f"hereabouts {first}"
        if re.search(r"(^| )(hereabouts|manage\.py|make) ", first):
            uses = list(_uses(words_of(first), is_whole=False))
            yield from uses
            for words in map(words_of, others if uses else ()):  # as in `hereabouts user list`, `remove NAME`
                stands_alone = words[0] in COMMANDS and (uses[0].words[0], words[0]) not in parsers()
                yield Use(after("hereabouts", words) or (words if stands_alone else [uses[0].words[0], *words]), False)


def _uses(words, is_whole):
    if words[:2] == ["make", "run"]:
        yield Use(["serve", *_make_arguments(words)], is_whole)
    elif arguments := after(r"hereabouts|manage\.py", words):
        yield Use(arguments, is_whole)


def _make_arguments(words):
    return " ".join(word.removeprefix("ARGS=") for word in words if word.startswith("ARGS=")).split()


def complaint_about(use):
    if use.words[0] in ("help", "--version", "COMMAND"):
        return None
    if not (parser := parsers(use.is_whole).get((use.words[0],))):
        return "no such command"
    actions = options_of(parsers()[path_of(use.words)])
    choices = {name: next(iter(action.choices or "1")) for action in actions for name in action.option_strings}
    filled = [
        choices.get(before, "1") if PLACEHOLDER.fullmatch(word) else word.partition("|")[0]
        for before, word in zip(use.words, use.words[1:], strict=False)
    ]
    try:
        parser.parse_args(filled)
    except CommandError as error:
        return str(error)
    return None


def wrong_commands(page):
    known = {name for parser in parsers().values() for action in parser._actions for name in action.option_strings}
    wrong = [f"{' '.join(use.words)}: {complaint}" for use in uses_in(page) if (complaint := complaint_about(use))]
    wrong += [f"{option}: no such option" for option in bare_options(page) if option not in known]
    mentions = [words_of(code) for code in page.inline if re.match(r"make |.*python -m benchmarks", code)]
    for words in (*page.commands, *mentions):
        if words[0] == "make" and words[1] not in TARGETS:
            wrong.append(f"make {words[1]}: no such target")
        names = _make_arguments(words) if words[:2] == ["make", "benchmark"] else after("benchmarks", words)
        named = re.match(r"[a-z ]*", " ".join(names))[0].split()  # up to the first option
        wrong += [f"{name}: no such benchmark" for name in named if name not in BENCHMARKS]
    return wrong


def bare_options(page):
    return [option for code in page.inline if code.startswith("--") for option in re.findall(r"--[\w-]+", code)]


def undocumented(pages):
    uses = [use.words for page in pages for use in uses_in(page)]
    bare = {option for page in pages for option in bare_options(page)}
    missing = []
    for path, parser in parsers().items():
        if path[0] in COMMANDS:
            if not any(tuple(words[: len(path)]) == path for words in uses):
                missing.append(" ".join(path))
            kin = SHARE_OPTIONS if path[0] in SHARE_OPTIONS else path[:1]
            named = bare.union(*(words for words in uses if words[0] in kin))
            unnamed = (
                action.option_strings for action in options_of(parser) if named.isdisjoint(action.option_strings)
            )
            missing += [" ".join([*path, names[0]]) for names in unnamed]
    return missing


def test_every_documented_command_parses():
    assert {page.name: wrong for page in PAGES if (wrong := wrong_commands(page))} == {}


def test_every_command_and_option_is_documented():
    assert undocumented(PAGES) == []


def test_the_help_lists_every_command():
    listed = set(re.findall(r"^  hereabouts (\w+)", USAGE, re.MULTILINE))
    assert listed == set(COMMANDS) - {"migrate"}  # which nobody needs, and some type by habit


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        (Page("```sh\nhereabouts laod town.pbf\n```"), "no such command"),
        (Page("```sh\ncd deploy && docker compose exec hereabouts hereabouts backup\n```"), "required: file"),
        (Page("    hereabouts source add URL \\\n        --type blog"), "invalid choice"),
        (Page("`hereabouts serve [--port P] [--la]`"), "unrecognized arguments: --la"),
        (Page("`hereabouts user list`, `delete NAME`"), "invalid choice: 'delete'"),
        (Page("Then `source run NAME --forced`."), "unrecognized arguments"),
        (Page("`--latitude-column`"), "no such option"),
        (Page('`make run ARGS="--port eighty"`'), "invalid int"),
        (Page("`make tests`"), "no such target"),
        (Page("`make benchmark ARGS=adresses`"), "no such benchmark"),
        (Page("`python -m benchmarks dirctory`"), "no such benchmark"),
        (Page("  command: [hereabouts, serve, --web]", "deploy/compose.yaml"), "unrecognized arguments"),
        (Page("ExecStart=/opt/hereabouts/bin/hereabouts start", "deploy/a.service"), "no such command"),
    ],
)
def test_a_wrong_command_is_noticed(page, complaint):
    (found,) = wrong_commands(page)
    assert complaint in found


@pytest.mark.parametrize(
    ("word", "missed"), [("doctor", "doctor"), ("sign-out", "site sign-out"), ("--lan", "serve --lan")]
)
def test_an_omission_is_noticed(word, missed):
    assert missed in undocumented([Page(page.text.replace(word, "other"), page.name) for page in PAGES])
