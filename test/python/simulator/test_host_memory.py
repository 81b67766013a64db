"""A host that runs out of memory in the middle of a launch gives an error."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import pytest

# The simulator logs each store, to look for races between the two blocks.
SCRIPT = """
import os, resource
from small_kernels import run

STORES = '''mad.wide.u32 %mine, %block, 128, %mine;
            mov.u32 %r0, 0;
            again: st.global.u32 [%mine], %r0;
            add.u32 %r0, %r0, 1;
            setp.lt.u32 %p0, %r0, {};
            @%p0 bra again;'''
run(STORES.format(1), blocks=2)
used = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
resource.setrlimit(resource.RLIMIT_AS, (used + 2**22, resource.RLIM_INFINITY))
run(STORES.format(10**6), blocks=2)
"""


@pytest.mark.skipif(hasattr(ctypes.CDLL(None), "__asan_init"), reason="ASan ends a process in which `new` fails")
def test_a_launch_that_exhausts_the_host():
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        cwd=Path(__file__).parent,
        env=os.environ | {"OMP_NUM_THREADS": "2", "MALLOC_ARENA_MAX": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "the host is out of memory" in done.stderr.splitlines()[-1]
