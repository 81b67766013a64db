"""What is asked of one case on one device: the reference's bits, a report of a bad integer, and its time."""

import contextlib

import torch

from .bundle import Bundle, Size
from .cases import CASES
from .inputs import get_bits
from .library import Library, Runtime
from .step import Step, make_inputs
from .timing import check_agreement, time_beside_peer
from .tuning import CANDIDATES, for_each_candidate

# The cases that are also given a bad integer, and what the error must say.
REFUSALS = {"embedding": "out of range", "grouped": "group sizes", "grouped-current": "group sizes"}
# Between sums of 13 bits and exact ones, once both are rounded to bf16.
_OTHER_UNIT = 0.005


class Checker:
    def __init__(self, bundle: Bundle, runtime: Runtime, device: torch.device, target: str) -> None:
        self.bundle, self.runtime, self.device, self.target = bundle, runtime, device, target
        # A GPU after Hopper runs sm_89's code, but on a matrix unit of its own. The B200's is the H100's.
        self.is_newer = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 9

    def load(self, name: str, size: Size) -> Step:
        case = CASES[name]
        library = Library(self.runtime, self.bundle.read_library(name, size, self.target), self.device)
        inputs = make_inputs(case.timed if size == "timed" else case.compared, self.device, case.scattered)
        return Step(library, self.bundle.read_wiring(name, size), inputs)

    def compare(self, name: str) -> str:
        if not CASES[name].tunes or self.target != "sm_90a":
            return self._compare_once(name)
        if self.device.type == "cpu":
            self.runtime.allow_simulated_search()
        for_each_candidate(lambda: self._compare_once(name))
        return f"{CANDIDATES} candidates have the reference's bits"

    def _compare_once(self, name: str) -> str:
        results = self._run(self.load(name, "compared"))
        if self.is_newer and self.target != "sm_90a" and CASES[name].has_fp8_factors:
            return self._compare_roughly(name, results)
        expected = self.bundle.read_bits(name, "sm_90a" if self.is_newer else self.target)
        for index, (result, bits) in enumerate(zip(results, expected, strict=True)):
            differs = (get_bits(result) != bits).nonzero().flatten()
            if len(differs):
                first = int(differs[0])
                raise RuntimeError(
                    f"tensor {index} differs in {len(differs)} of {len(bits)} elements; element {first} is "
                    f"{result.flatten()[first].item()}, not {bits.view(result.dtype)[first].item()}"
                )
        return f"{sum(map(len, expected))} elements have the reference's bits"

    def refuse(self, name: str) -> str:
        """On a GPU, this alone has a kernel store to host memory (N13)."""
        step = self.load(name, "compared")
        for tensor, each in zip(step.inputs, CASES[name].compared, strict=True):
            if not tensor.is_floating_point():
                tensor[-1] = int(each.bound)
        try:
            self._run(step)
        except RuntimeError as error:
            if REFUSALS[name] not in str(error):
                raise
            return "the fault is reported"
        finally:
            # Kernels that were running may have reported it again, and the next case must not get that.
            with contextlib.suppress(RuntimeError):
                self._wait()
        raise RuntimeError("the fault went unreported")

    def can_time(self, name: str) -> bool:
        needs_fp8_unit = CASES[name].peer == "torch._scaled_mm"
        return bool(CASES[name].timed) and not (needs_fp8_unit and torch.cuda.get_device_capability() < (8, 9))

    def time(self, name: str) -> str:
        ours, theirs = time_beside_peer(CASES[name], self.load(name, "timed"))
        outcome = f"{ours:.3f} ms, {CASES[name].peer} {theirs:.3f} ms: {theirs / ours:.2f} times its speed"
        if (aim := CASES[name].aim) and self.target == "sm_90a":
            outcome += f", which {'meets' if theirs / ours >= aim else 'misses'} the aim of {aim}"
        return outcome

    def _compare_roughly(self, name: str, results: list[torch.Tensor]) -> str:
        """Only sm_90a's code multiplies FP8 as the model of a later GPU has it."""
        ours = [result.cpu().flatten() for result in results]
        bits = self.bundle.read_bits(name, self.target)
        check_agreement(ours, [each.view(like.dtype) for each, like in zip(bits, ours, strict=True)], _OTHER_UNIT)
        return f"within {_OTHER_UNIT:.1%} of the reference, whose bits only an earlier GPU gives"

    def _run(self, step: Step) -> list[torch.Tensor]:
        results = step()
        self._wait()
        return results

    def _wait(self) -> None:
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
        self.runtime.raise_failed_check()
