"""The manual's commands and snippets do what they show, and its links lead somewhere."""

import doctest
import re
import shutil
import subprocess
import types
from pathlib import Path

import halfulp
import pytest
import torch
import torch.nn.functional as F
from harness import normal, through_halfulp
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from torch.nn.parallel import DistributedDataParallel

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# How each command that is not run here starts. The others start with a tool.
NOT_RUN = (
    *("apt ", "pip ", "python3 -m venv", "build/torch-mlir/"),  # They install.
    *("cmake ", "train/"),  # test/Embed/installed.test does the same.
    *("perf ", "python gpu-check", "HALFULP_EXHAUSTIVE=1 build/test/unit/"),  # They need a profiler, a GPU or an hour.
)
# What a snippet holds if it needs a GPU, only sketches a format, or is a doctest.
NOT_EXECUTED = ("cuda", "USE = ", ">>> ")
# The kernel that simulator.md's snippet launches. Its store is on line 120.
PTX = (
    """.version 8.0
.target sm_80
.address_size 64
.extern .shared .b32 tile[];
.visible .entry kernel(.param .u64 array, .param .u32 count, .param .f32 factor) {"""
    + "\n" * 115
    + "st.shared.u32 [tile], 0; ret; }"
)
# What the snippets in C leave to the reader.
C_PROGRAM = """
#include <halfulp-c/Compiler.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
const char *text = "func.func @main(%%x: tensor<2x3xf32>) -> tensor<2x3xf32> { return %%x : tensor<2x3xf32> }";
float data[6] = {1, 2, 3, 4, 5, 6};
HalfulpAllocateResult allocateOnDevice;
void *allocator, *stream;
HalfulpTensor *arguments;
size_t argumentCount;
%s
int main(void) { %s %s }
"""


def blocks(page, language):
    return re.findall(rf"(?ms)^```(?:{language})\n(.*?)^```", page.read_text())


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [each for each in PAGES if blocks(each, language)], ids=lambda each: each.name
    )


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.lm_head = torch.nn.Embedding(9, 32), torch.nn.Linear(32, 9)
        self.layers = torch.nn.Sequential(torch.nn.Linear(32, 32))

    def forward(self, input_ids, labels):
        return types.SimpleNamespace(loss=F.cross_entropy(self.lm_head(self.layers(self.table(input_ids))), labels))


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A folder like the project's root, with the files that the pages leave to the reader."""
    (tmp_path / "build").symlink_to(Path(shutil.which("halfulp-opt")).parents[1])
    for name in "examples", "test":
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "dump/graph0").mkdir(parents=True)
    for name in "model.mlir", "dump/graph0/backward.mlir":
        (tmp_path / name).write_text("func.func @main() -> f32 { %0 = arith.constant 1.0 : f32  return %0 : f32 }")
    (tmp_path / "in.safetensors").write_bytes((2).to_bytes(8, "little") + b"{}")
    monkeypatch.chdir(tmp_path)


def run(command):
    return subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout


@pages_with("sh")
def test_commands(page, checkout):
    commands = re.findall(r"(?m)^  (\S+)", run(f"'{ROOT}/dev' help"))
    for block in blocks(page, "sh"):
        for command, shown in re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", block):
            if command.startswith("cat "):
                Path(command.removeprefix("cat ")).write_text(shown)
            assert run(command) == shown
        for line in [] if block.startswith("$ ") else block.splitlines():
            if dev := re.match(r"(?:\w+=\S+ )*\./dev (\S+)", line):
                assert dev[1] in commands
                assert all((ROOT / path).exists() for path in re.findall(r"\b(?:bench|examples|test)/\S+", line))
            elif not line.startswith(NOT_RUN):
                assert re.match("(build/bin/)?halfulp-|mlir-opt |build/test/unit/", line)
                run(line)


@pytest.fixture
def one_rank():
    torch.distributed.init_process_group("gloo", store=torch.distributed.HashStore(), rank=0, world_size=1)
    yield
    torch.distributed.destroy_process_group()


@pages_with("python")
def test_snippets(page, checkout, request):
    only_wraps_the_model = page.name == "distributed.md"
    if only_wraps_the_model:
        request.getfixturevalue("one_rank")
    for block in blocks(page, "python"):
        if any(word in block for word in NOT_EXECUTED):
            continue
        torch.compiler.reset()
        ids = torch.arange(32) % 9
        names = {"torch": torch, "halfulp": halfulp, "Path": Path, "model": Model(), "ids": ids, "path": "state.pt"}
        names |= {"x": normal(150, 8), "weight": normal(3, 4, 8)}
        names |= {each.__name__: each for each in (DistributedDataParallel, MixedPrecisionPolicy, fully_shard)}
        names |= {"ptx": PTX, "grid": 1, "block": 1, "array": normal(4)}
        names["compiled"] = through_halfulp(torch.neg, target="sm_80", executor="simulator")
        model = names["model"]
        exec(block, names)
        if only_wraps_the_model:
            names["model"](ids, ids).loss.backward()
        if only_wraps_the_model or "loss.backward()" in block:
            assert all(each.grad.any() for each in model.parameters())


@pytest.mark.parametrize(
    ("page", "ending"),
    [
        ("embedding.md", "return memcmp(results[0], data, sizeof(data));"),
        ("cuda.md", 'return !strstr(halfulpErrorGetMessage(error), "step.so");'),  # It stops at the missing file.
    ],
)
def test_snippets_in_c(page, ending, checkout):
    (block,) = blocks(ROOT / "docs" / page, "c")
    functions, statements = re.fullmatch(r"(?s)(static .*?\n}\n|)(.*)", block).groups()
    Path("main.c").write_text(C_PROGRAM % (functions, statements, ending))
    run(f"clang -Werror main.c -I'{ROOT}/include' -Lbuild/lib -lhalfulp -Wl,-rpath,build/lib && ./a.out")


@pages_with(r"c\+\+|tablegen")
def test_excerpts_are_in_the_sources(page):
    def squeeze(text):
        return re.sub(r"\s", "", text)

    files = [path for folder in ("examples", "include", "lib") for path in (ROOT / folder).rglob("*.*")]
    sources = squeeze("".join(path.read_text() for path in files if path.suffix in (".cpp", ".h", ".td")))
    for block in blocks(page, r"c\+\+|tablegen"):
        for excerpt in block.split("\n\n"):
            assert squeeze(excerpt) in sources, excerpt


@pytest.mark.parametrize("page", PAGES, ids=lambda each: each.name)
def test_links(page):
    def anchors(file):
        headings = re.findall(r"(?m)^#+ (.*)", file.read_text())
        return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}

    text = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


def test_finding_a_nan(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    page = ROOT / "docs/finding-a-nan.md"
    outcome = doctest.testfile(str(page), module_relative=False, optionflags=doctest.ELLIPSIS, encoding="utf-8")
    assert outcome.attempted and not outcome.failed
