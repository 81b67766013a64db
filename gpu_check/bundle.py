"""The folder that goes to the machine with the GPU."""

import gzip
import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Literal

import torch

from .inputs import get_bits
from .step import Wiring

TARGETS = ("sm_80", "sm_89", "sm_90a")

Size = Literal["compared", "timed"]


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _get_library(self, case: str, size: Size, target: str) -> Path:
        return self.folder / "cases" / case / f"{size}-{target}.so.gz"

    def write_library(self, case: str, size: Size, target: str, library: bytes) -> None:
        self._get_library(case, size, target).write_bytes(gzip.compress(library, compresslevel=1))

    def read_library(self, case: str, size: Size, target: str) -> bytes:
        return gzip.decompress(self._get_library(case, size, target).read_bytes())

    def write_wiring(self, case: str, size: Size, wiring: Wiring) -> None:
        self._get_json(case, size).parent.mkdir(parents=True, exist_ok=True)
        self._get_json(case, size).write_text(json.dumps(asdict(wiring)))

    def read_wiring(self, case: str, size: Size) -> Wiring:
        return Wiring(**json.loads(self._get_json(case, size).read_text()))

    def write_bits(self, case: str, target: str, tensors: list[torch.Tensor]) -> None:
        """A tensor's file is named by its hash, so targets that agree share it."""
        (self.folder / "bits").mkdir(exist_ok=True)
        names = []
        for tensor in tensors:
            bits = get_bits(tensor).clone()
            names.append(hashlib.sha256(bits.numpy().tobytes()).hexdigest()[:16])
            torch.save(bits, self.folder / "bits" / f"{names[-1]}.pt")
        self._get_json(case, target).write_text(json.dumps(names))

    def read_bits(self, case: str, target: str) -> list[torch.Tensor]:
        names = json.loads(self._get_json(case, target).read_text())
        return [torch.load(self.folder / "bits" / f"{name}.pt", weights_only=True) for name in names]

    def _get_json(self, case: str, name: str) -> Path:
        return self.folder / "cases" / case / f"{name}.json"
