"""The scripts of a wheel, each of which becomes the program of its name."""

import functools
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def _become(name: str) -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    program = str(Path(__file__).parent / "bin" / name)
    os.execv(program, [program, *sys.argv[1:]])


compile_main = functools.partial(_become, "halfulp-compile")
lsp_server_main = functools.partial(_become, "halfulp-lsp-server")
opt_main = functools.partial(_become, "halfulp-opt")
run_main = functools.partial(_become, "halfulp-run")
