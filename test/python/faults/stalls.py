"""Holds a compilation in its middle: two of its dumps are pipes."""

import os


class Stall:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for stage in "input", "legal":
            os.mkfifo(folder / f"{stage}.mlir")

    def await_start(self):
        assert (self.folder / "input.mlir").read_text()

    def release(self):
        assert (self.folder / "legal.mlir").read_text()
