"""The claims, the importer's rules and the page that lists them cannot drift apart."""

from pathlib import Path

import torch
from halfulp._capture.interpreter import WHOLE_FUNCTIONS
from halfulp._importer.builder import RULES
from torch.utils._python_dispatch import TorchDispatchMode

from . import table
from .claims import CLAIM_OF, CLAIMS
from .elsewhere import TESTED_ELSEWHERE
from .samples import dtypes_of, entries, samples_of

# Enough to meet each overload. A pool has over a thousand samples.
SAMPLES_PER_ENTRY = 40


class RulesReached(TorchDispatchMode):
    """Under inference mode it sees ops whole, as capture does."""

    def __init__(self):
        super().__init__()
        self.rules = set()

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        name = str(op.overloadpacket)
        self.rules.add(table.rule_for(name.removesuffix("_") if op._schema.is_mutable else name, op._overloadname))
        return op(*args, **kwargs or {})


def rules_reached_by_claims():
    mode = RulesReached()
    for name, claim in CLAIM_OF.items():
        samples = samples_of(name, dtypes_of(name)[0], claim.function)
        if samples[0].function in WHOLE_FUNCTIONS:
            mode.rules.add(f"aten.{samples[0].function.__name__}.functional")
            continue
        for sample in samples[:SAMPLES_PER_ENTRY] + samples[SAMPLES_PER_ENTRY:][-SAMPLES_PER_ENTRY:]:
            if not any(limit.applies(sample) for limit in claim.limits):
                with torch.inference_mode(), mode:
                    sample.function(*sample.args, **sample.kwargs)
    return mode.rules


def test_each_claim_names_one_entry_once():
    names = [name for claims in CLAIMS.values() for claim in claims for name in claim.names]
    assert len(names) == len(set(names))
    assert set(names) <= set(entries())


def test_every_rule_is_reached_by_a_claim_or_tested_elsewhere():
    named = {name if "::" in name else f"aten::{name}" for names in TESTED_ELSEWHERE.values() for name in names.split()}
    assert {name.replace("::", ".") for name in named} == set(RULES) - rules_reached_by_claims()
    for path in TESTED_ELSEWHERE:
        assert (Path(__file__).parents[1] / path).is_file()


def test_the_unsupported_core_ops_are_those_without_a_rule():
    missing = {op._opname for op in table.core_ops() if not table.rule_for(f"aten.{op._opname}", op._overloadname)}
    assert missing == {name for names in table.UNSUPPORTED_CORE.values() for name in names.split()}


def test_the_page_is_current():
    assert table.PAGE.read_text() == table.page(), table.__doc__
