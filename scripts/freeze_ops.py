"""Freezes a sample of each op that has none: its file of the dialects' tests, as bytecode and as text."""

import gzip
import re
import subprocess
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "test"
STORED = TESTS / "Stored" / "Inputs"


def run_opt(text: bytes, *flags: str) -> bytes:
    return subprocess.run(["halfulp-opt", *flags], input=text, stdout=subprocess.PIPE, check=True).stdout


def ops_in(text: bytes) -> set[bytes]:
    return set(re.findall(rb"\b(?:train|ordered)\.\w+", text))


def main() -> None:
    stored = list(STORED.glob("ops-*.mlir.gz"))
    frozen = ops_in(b"".join(gzip.decompress(path.read_bytes()) for path in stored))
    modules = [run_opt(path.read_bytes()) for path in sorted(TESTS.glob("Dialect/*/round-trip*.mlir"))]
    if new := b"".join(module for module in modules if ops_in(module) - frozen):
        name = f"ops-{len(stored) + 1}"
        (STORED / f"{name}.mlirbc").write_bytes(run_opt(new, "--emit-bytecode"))
        (STORED / f"{name}.mlir.gz").write_bytes(gzip.compress(run_opt(new), mtime=0))
        print(f"froze {b', '.join(sorted(ops_in(new) - frozen)).decode()} in {STORED / name}.*")


if __name__ == "__main__":
    main()
