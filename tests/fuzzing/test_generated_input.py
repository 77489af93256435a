"""A few cases of each target of `python -m benchmarks fuzzing`.

The seeds are plain ones. Hypothesis mixes in constants from whatever modules are loaded, and so from other tests.
"""

from random import Random

import pytest

from benchmarks.fuzzing.targets import TARGETS
from benchmarks.fuzzing.trying import attempt

SHARE_OF_THE_LONG_RUN = 0.025


@pytest.mark.samples
@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.name)
def test_odd_input_is_taken_or_refused(samples, world, target):
    for seed in range(round(target.cases * SHARE_OF_THE_LONG_RUN)):
        attempt(target, world, target.make(Random(seed)))
