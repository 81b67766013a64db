"""What `ptxas` makes of whole steps for Hopper, at real sizes. Nothing runs, and one layer has every kernel."""

import re
import subprocess
from unittest import mock

import pytest
import torch
import transformers
from halfulp._autograd import CompiledGraph
from harness import autocast, through_halfulp
from vouched_forms import VOUCHED, subtle_forms


def gpt2():
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=1, use_cache=False))
    model.loss_type = "ForCausalLM"
    return model, (8, 1024)


def llama():
    """With the sizes of Llama 3's 8B."""
    sizes = {"hidden_size": 4096, "intermediate_size": 14336, "num_attention_heads": 32, "num_key_value_heads": 8}
    config = transformers.LlamaConfig(num_hidden_layers=1, vocab_size=128256, use_cache=False, **sizes)
    return transformers.LlamaForCausalLM(config), (4, 2048)


@pytest.mark.parametrize(("make", "recipe"), [(gpt2, None), (llama, None), (gpt2, "current"), (llama, "block")])
def test_no_kernel_spills_or_serializes_its_wgmma(make, recipe, tmp_path):
    with torch.device("meta"):
        model, sizes = make()
    model, ids = model.to_empty(device="cpu").train(), torch.zeros(sizes, dtype=torch.int64)
    options = {"target": "sm_90a", "executor": "simulator", "policy": "cuda", "recipe": recipe, "dump_dir": tmp_path}
    step = through_halfulp(lambda: model(input_ids=ids, labels=ids).loss, **options)
    with mock.patch.object(CompiledGraph, "__call__", side_effect=EOFError), pytest.raises(EOFError), autocast():
        step()

    (file,) = tmp_path.rglob("*.ptx")
    command = ["ptxas", "-v", "-arch=sm_90a", file, "-o", tmp_path / "step.cubin"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert re.findall(r"for (\w+)\s+(?!0 bytes stack frame, 0 bytes spill)\d+ bytes stack", log) == []
    assert re.findall(r".*(?:Performance Loss|C75\d\d).*", log) == []

    ptx = file.read_text()
    kernels = dict(re.findall(r"\.entry (\w+)\((.*?)\n}\n", ptx, re.DOTALL))
    products = [text for name, text in kernels.items() if re.match(r"contract_\D*\d+x|attention_(?!mask)", name)]
    assert len(products) > 12 and "mma.sync" not in ptx
    assert all(word in text for text in products for word in ("wgmma", "cp.async.bulk.tensor", "setmaxnreg"))
    assert subtle_forms(ptx) - set().union(*VOUCHED.values()) == set()
