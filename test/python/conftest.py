import gc
import signal

import pytest
import torch

pytest.register_assert_rewrite("harness")
# Importing and tracing make many objects, and each full collection would walk all of PyTorch's modules again.
gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def few_collections():
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def empty_cache(tmp_path_factory):
    """The tests compile for themselves, and leave the user's cache alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HALFULP_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def one_thread():
    """The runner already has a process on each core. Tests of threading ask for more themselves."""
    torch.set_num_threads(1)
    torch.compiler.reset()


@pytest.fixture
def ctrl_c():
    """A shell starts a background job with SIGINT ignored, which its children would inherit."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
