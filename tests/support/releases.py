"""For the data folders that are kept from each release."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support.installation import Installation
from tests.support.parts import EMBEDDED

RELEASES = Path(__file__).parents[1] / "releases"


def answers_of(data, record, *backup):
    environment = Installation(data, parts=EMBEDDED).environment
    environment |= {"DJANGO_SETTINGS_MODULE": "server.config.settings", "HEREABOUTS_ENCODER": "off"}
    command = [sys.executable, "-m", "tests.releases.visit", record, *backup]
    visit = subprocess.run(command, env=environment, cwd=RELEASES.parents[1], capture_output=True, text=True)
    assert visit.returncode == 0, visit.stderr
    return json.loads(visit.stdout)
