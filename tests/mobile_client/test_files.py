"""What the app's code names must exist."""

import re
from pathlib import Path

import pytest

import mobile_client
from mobile_client import translations

CLIENT = Path(mobile_client.__file__).parent
SOURCES = ("static/app/**/*.js", "extension/*.js", "templates/**/*.html")
CODE = "\n".join(path.read_text() for pattern in SOURCES for path in CLIENT.glob(pattern))


@pytest.mark.parametrize("language", translations.languages()[1:])
def test_a_translation_is_whole_and_keeps_the_placeholders(language):
    catalogue = translations.catalogue(language)
    texts = set(re.findall(r'(?:\bt\(\s*|{% t )"([^"]+)"', CODE))
    assert len(texts) > 100
    assert texts - catalogue.keys() == set()
    for text, translated in catalogue.items():
        assert set(re.findall(r"{\w+}", text)) == set(re.findall(r"{\w+}", translated)), text


def test_the_icons_that_are_built_are_those_in_use():
    built = set((CLIENT / "icons.txt").read_text().split())
    named = set(re.findall(r'(?:symbol: |\b(?:icon|notice|roundButton|item|offer)\(\s*)"([a-z0-9-]+)"', CODE))
    assert named - built == set()
    assert [name for name in built if f'"{name}"' not in CODE] == []
