"""A Python process stays usable after Ctrl-C, a failed allocation and a fork, and its threads share a function."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from halfulp import _native
from harness import assert_identical, normal, through_halfulp
from stalls import Stall

SQUARE = """func.func @main(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = train.matmul %x, %x : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}"""


def compile_square(name, **options):
    return _native.compile(SQUARE, name, options, torch.Tensor)["main"]


def squares(function):
    """With enough tiles for both threads."""
    return bool((function([torch.ones(800, 800)], 2)[0] == 800).all())


def test_ctrl_c_during_a_compilation(tmp_path, ctrl_c):
    stall = Stall(tmp_path / "dump")

    def press():
        stall.await_start()
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        stall.release()

    (presser := threading.Thread(target=press)).start()
    with pytest.raises(KeyboardInterrupt):
        compile_square("interrupted", dump_dir=str(stall.folder))
        presser.join()
    presser.join()
    assert squares(compile_square("interrupted"))
    # The linker has run since, and has given the signal back.
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("is_result", [True, False])
def test_a_failed_allocation(is_result):
    def scan(x, count):
        sums = x.expand(count).cumsum(0)
        return sums if is_result else sums.flip(0).cumsum(0)[-1:]

    run = through_halfulp(scan, dynamic=True)
    expected = run(torch.ones(1), 5)
    with pytest.raises(RuntimeError, match="does not fit in memory" if is_result else "out of memory"):
        run(torch.ones(1), 2**46)
    assert_identical(run(torch.ones(1), 5), expected)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_parent_and_child_go_on_with_threads_after_a_fork():
    function = compile_square("parent")
    assert squares(function)
    if not (child := os.fork()):
        try:
            signal.alarm(60)
            os._exit(not (squares(function) and squares(compile_square("child"))))
        finally:
            os._exit(2)
    assert squares(function)
    assert os.waitpid(child, 0)[1] == 0


def test_a_child_that_inherits_a_pool_can_load_halfulp_and_fork():
    script = """if True:
        import ctypes, os, signal
        openmp = ctypes.CDLL("libgomp.so.1")
        openmp.GOMP_parallel(ctypes.CDLL(None).getpid, None, 2, 0)
        if not os.fork():
            signal.alarm(60)
            import halfulp._native
            os.fork()
            os._exit(0)
        os._exit(bool(os.wait()[1]))"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_threads_share_a_compiled_step():
    run = through_halfulp(lambda x, weight: (x @ weight).softmax(1).square().sum())

    def step(seed):
        x, weight = normal(300, 64, seed=seed), normal(64, 400, seed=seed + 1).requires_grad_()
        loss = run(x, weight)
        return loss.detach(), *torch.autograd.grad(loss, weight)

    expected = list(map(step, range(24)))
    with ThreadPoolExecutor(4) as pool:
        for results, alone in zip(pool.map(step, range(24)), expected, strict=True):
            assert_identical(results, alone)
