import os

import pytest


def missing(reason):
    """What a developer may lack, CI must have."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
