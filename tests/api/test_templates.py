import re
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles import finders

from server.config.templatetags import wording


def test_every_file_that_a_template_names_is_there():
    templates = [path for folder in settings.TEMPLATES[0]["DIRS"] for path in Path(folder).rglob("*.html")]
    named = {name for path in templates for name in re.findall(r"{% static '(.+?)'", path.read_text())}
    assert named
    assert [name for name in named if not finders.find(name)] == []


def test_a_distance_that_rounds_to_a_kilometre_is_one():
    assert [wording.distance(metres, in_miles=False) for metres in (999.4, 999.6)] == ["999 m", "1.0 km"]
