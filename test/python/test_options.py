"""The options, the files that dump_dir gets, and how the package is put together."""

import subprocess
import sys

import halfulp
import pytest
import torch
from harness import autocast, both_ways, normal, through_halfulp


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fusion": False}, "unknown option 'fusion'.*executor.*fuse.*dump_dir"),
        ({"target": "sm_70"}, "'sm_70'.*'cpu', 'sm_80', 'sm_89', 'sm_90a'"),
        ({"executor": "fast"}, "'fast'.*'native', 'reference'"),
        ({"accumulator": torch.float64}, "'accumulator'.*'f64'"),
        ({"strict": "no"}, "'strict'.*False, True"),
        ({"fuse": 0}, "'fuse'.*False, True"),
        ({"vector_bits": False}, "'vector_bits'.*0, 128, 256"),
        ({"policy": "tpu"}, "'tpu'.*dict.*'cpu', 'cuda'"),
        ({"policy": {"softmax": "high"}}, "'high'.*'low', 'f32', 'promote', 'follow'"),
        ({"policy": {"softmin": "f32"}}, "softmin.*softmax"),
        ({"policy": {'a"} {\n': "f32"}}, "softmax"),
        ({"policy": {"": "f32"}}, "an op's name"),
        ({"policy": {"softmax_backward": "f32"}}, "has the class of 'softmax'"),
        ({"policy": {3: "f32"}}, "an op's name"),
        ({"dump_dir": 3}, "'dump_dir' is a folder"),
        ({"backward_override": "exact"}, "'high_precision', 'dequantized'"),
        ({"recipe": "fp8"}, "'fp8'.*halfulp.Recipe.*'delayed', 'current', 'block', 'mxfp8', 'nvfp4'"),
        ({"recipe_for": ["*head*"]}, "'recipe_for' is a dict"),
        ({"recipe_for": {"*head*": False}}, "False for '.head.' in 'recipe_for'"),
        ({"executor": "simulator"}, "set the option 'target' to a GPU"),
    ],
    ids=str,
)
def test_a_bad_option_is_an_error_even_without_strict(options, message):
    with pytest.raises(Exception, match=f"(?s)ValueError: .*{message}"):
        through_halfulp(lambda x: x + 1, **{"strict": False} | options)(torch.ones(1))


def test_a_mode_is_an_error():
    with pytest.raises(Exception, match="no mode 'max-autotune'"):
        torch.compile(lambda x: x + 1, backend="halfulp", mode="max-autotune")(torch.ones(1))


def test_every_option_takes_its_default():
    defaults = {"target": "cpu", "executor": "native", "policy": None, "accumulator": None, "recast_outputs": False}
    defaults |= {"recipe": None, "recipe_for": {}, "backward_override": None, "save_original_input": False}
    defaults |= {"check_finite": False, "fuse": True, "vector_bits": None, "dump_dir": None}
    assert through_halfulp(lambda x: x + 1, **defaults)(torch.ones(1)).item() == 2


def test_each_graph_is_dumped_to_a_new_folder_cached_or_not(tmp_path):
    folder = tmp_path / "not" / "yet"
    for _ in range(2):
        with autocast():
            both_ways(through_halfulp(lambda x: x @ x, dump_dir=folder), normal(3, 3))
    assert sorted(each.name for each in folder.iterdir()) == ["graph0", "graph1"]
    for graph in folder.iterdir():
        assert {"input", "legal", "forward", "backward", "linalg", "llvm"} <= {
            each.stem for each in graph.glob("*.mlir")
        }
        assert "train.autocast to bf16" in (graph / "input.mlir").read_text()
        assert "train.matmul_backward" in (graph / "backward.mlir").read_text()


def test_a_dump_folder_that_cannot_be_made_is_an_error(tmp_path):
    (tmp_path / "file").write_text("kept")
    with pytest.raises(Exception, match="dump_dir"):
        through_halfulp(lambda x: x + 1, strict=False, dump_dir=tmp_path / "file")(torch.ones(1))
    assert (tmp_path / "file").read_text() == "kept"


def test_any_file_name_stays_text():
    name, scope = 'mo"del\\ {0} é %1 #loc.py', {}
    exec(compile("def look_up(x, ids):\n    return x[ids]", name, "exec"), scope)
    run = through_halfulp(scope["look_up"])
    assert run(torch.arange(3.0), torch.tensor([2])).item() == 2
    with pytest.raises(RuntimeError) as raised:
        run(torch.arange(3.0), torch.tensor([3]))
    assert f"{name}:2" in str(raised.value)


def test_the_public_names_are_these():
    def public(owner):
        return " ".join(name for name in dir(owner) if not name.startswith("_"))

    functions = "explain grouped_linear name_weights raise_failed_check release_memory"
    assert public(halfulp) == " ".join(halfulp.__all__) == f"Quantizer Recipe Report {functions}"
    assert public(halfulp.Quantizer("e4m3", "current")) == "block format hadamard scale stochastic"
    assert public(halfulp.Recipe("delayed")) == (
        "forward history_length input_gradient load_state_dict margin name process_group reduce_amax state_dict "
        "weight_gradient"
    )
    assert public(halfulp.Report) == "to_html to_json"


def test_the_extension_loads_without_torch():
    script = "import sys, halfulp._native; sys.exit('libtorch' in open('/proc/self/maps').read())"
    subprocess.run([sys.executable, "-c", script], check=True)
