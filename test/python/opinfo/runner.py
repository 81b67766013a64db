"""Runs samples through the backend, many to a graph, and holds them to their claims."""

import itertools
from dataclasses import dataclass, field

import torch
from harness import gradients, through_halfulp

from . import oracle
from .claims import CANCELS, CLAIM_OF, RANDOM, ROUNDS_INSIDE, TIES, UNINITIALIZED
from .samples import tensors_in

SAMPLES_PER_GRAPH = 40


@dataclass
class Outcome:
    passed: int = 0
    # The entry and the limit of each sample that was refused as its claim says.
    refused: list = field(default_factory=list)
    failures: list = field(default_factory=list)


def _cloned(result):
    """PyTorch itself would take an output that is only a view of an input."""
    if isinstance(result, torch.Tensor):
        return [result.clone()]
    return [each.clone() for each in result if each is not None]


def _call_all(calls):
    return [_cloned(function(*args, **kwargs)) for function, args, kwargs in calls]


def compute(samples, **options):
    """The results of each sample and the gradients of its tensors, from one graph."""
    outputs = through_halfulp(_call_all, dynamic=False, **options)([(s.function, s.args, s.kwargs) for s in samples])
    seeds = [seed for ys in outputs for seed in oracle.seeds_for(ys)]
    found = iter(gradients(tensors_in(outputs), [x for sample in samples for x in sample.tensors], seeds))
    return [(ys, list(itertools.islice(found, len(s.tensors)))) for s, ys in zip(samples, outputs, strict=True)]


def _faults(sample, outputs, found):
    notes = CLAIM_OF[sample.entry].notes
    types, expected = [(y.dtype, y.shape, y.requires_grad) for y in outputs], oracle.eager_types(sample)
    if types != expected:
        return [f"the results are {types}, but in PyTorch {expected}"]
    if UNINITIALIZED in notes or (RANDOM in notes and oracle.draws_random_numbers(sample)):
        return []
    if TIES in notes and sample.args[0].unique().numel() < sample.args[0].numel():
        return oracle.faults_among_ties(sample, outputs)
    return list(oracle.faults(sample, outputs, found, ROUNDS_INSIDE in notes, CANCELS in notes))


def _limit_of(sample):
    return next((limit for limit in CLAIM_OF[sample.entry].limits if limit.applies(sample)), None)


def _note_error(sample, error, outcome):
    limit = _limit_of(sample)
    if limit and limit.refusal in str(error):
        outcome.refused.append((sample.entry, limit))
    else:
        outcome.failures.append(f"{sample}\n  {type(error).__name__}: {str(error)[:600]}")


def _check_together(samples, outcome, options):
    # A norm changes its running statistics.
    originals = [
        each.mapped(torch.Tensor, lambda x: x.detach().clone().requires_grad_(x.requires_grad)) for each in samples
    ]
    try:
        computed = compute(samples, **options)
    except Exception as error:
        if len(samples) == 1:
            _note_error(samples[0], error, outcome)
        else:
            for part in (samples[: len(samples) // 2], samples[len(samples) // 2 :]):
                _check_together(part, outcome, options)
        return
    for sample, (outputs, found) in zip(originals, computed, strict=True):
        faults = _faults(sample, outputs, found)
        outcome.failures += [f"{sample}\n  {fault}" for fault in faults]
        outcome.passed += not faults


def check(samples, **options):
    """A sample that a limit names has a graph to itself, since it may be refused."""
    outcome, together = Outcome(), []
    for sample in samples:
        if _limit_of(sample):
            _check_together([sample], outcome, options)
        else:
            together.append(sample)
    for start in range(0, len(together), SAMPLES_PER_GRAPH):
        _check_together(together[start : start + SAMPLES_PER_GRAPH], outcome, options)
    return outcome
