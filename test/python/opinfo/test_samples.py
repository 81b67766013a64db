"""Each claimed op on PyTorch's samples, forward and backward.

HALFULP_OPINFO is the seed that picks the samples, or `all`, or `all:N` for at most N of each entry in each type.
HALFULP_OPINFO_OPTIONS holds the backend's options as JSON.
"""

import json
import os
import random

import pytest

from .claims import CLAIM_OF, CLAIMS
from .runner import check
from .samples import dtypes_of, samples_of

CHOICE, _, MOST = os.environ.get("HALFULP_OPINFO", "0").partition(":")
OPTIONS = json.loads(os.environ.get("HALFULP_OPINFO_OPTIONS", "{}"))


def assert_passed(outcome):
    if outcome.failures:
        pytest.fail("\n".join(outcome.failures), pytrace=False)
    assert outcome.passed


if CHOICE == "all":

    @pytest.mark.parametrize("name", CLAIM_OF)
    def test_all_samples(name, record_property):
        chosen, generator = [], random.Random(name)
        for dtype in dtypes_of(name):
            samples = samples_of(name, dtype, CLAIM_OF[name].function)
            chosen += generator.sample(samples, min(len(samples), int(MOST or len(samples))))
        outcome = check(chosen, **OPTIONS)
        record_property("passed", outcome.passed)
        record_property("refused", len(outcome.refused))
        assert_passed(outcome)

else:

    @pytest.mark.parametrize("family", CLAIMS)
    def test_a_sample_of_each_entry(family):
        chosen = []
        for claim in CLAIMS[family]:
            for name in claim.names:
                generator = random.Random(f"{CHOICE} {name}")
                dtype = generator.choice(dtypes_of(name)[:2])
                chosen.append(generator.choice(samples_of(name, dtype, claim.function)))
        assert_passed(check(chosen, **OPTIONS))
