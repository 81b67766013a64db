"""Has each candidate of a tuned library win in turn, by the files in which the runtime keeps its winners."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from unittest import mock

CANDIDATES = 12


def for_each_candidate(load_and_check: Callable[[], object]) -> None:
    """The first call searches. A product with fewer candidates than a file names searches again."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, HALFULP_CACHE_DIR=folder):
        load_and_check()
        winners = list(Path(folder).glob("*winner*"))
        if not winners:
            raise RuntimeError("no search has kept its winner")
        for number in range(CANDIDATES):
            for file in winners:
                file.write_text(f"{file.read_text().split()[0]} {number}\n")
            try:
                load_and_check()
            except RuntimeError as error:
                raise RuntimeError(f"candidate {number}: {error}") from None
