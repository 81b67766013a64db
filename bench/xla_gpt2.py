"""GPT-2's loss and gradients in JAX, on the weights of Hugging Face's model."""

import functools
from collections.abc import Callable
from typing import Any

import jax
from jax import numpy as jnp
from workloads import Workload


def _loss(weights: dict[str, Any], ids: Any, config: Any, dtype: Any) -> Any:
    """As under autocast, products take `dtype`, and the residual stream, the norms and the loss stay in f32."""

    def norm(name: str, x: Any) -> Any:
        centred = x - x.mean(-1, keepdims=True)
        scale = jax.lax.rsqrt(jnp.square(centred).mean(-1, keepdims=True) + config.layer_norm_epsilon)
        return centred * scale * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def linear(name: str, x: Any) -> Any:
        return x.astype(dtype) @ weights[f"{name}.weight"].astype(dtype) + weights[f"{name}.bias"].astype(dtype)

    rows, length = ids.shape
    x = (weights["wte.weight"][ids] + weights["wpe.weight"][:length]).reshape(rows * length, -1)
    for block in (f"h.{number}" for number in range(config.n_layer)):
        heads = linear(f"{block}.attn.c_attn", norm(f"{block}.ln_1", x)).reshape(rows, length, 3 * config.n_head, -1)
        query, key, value = jnp.split(heads, 3, 2)
        mixed = jax.nn.dot_product_attention(query, key, value, is_causal=True)
        x += linear(f"{block}.attn.c_proj", mixed.reshape(x.shape))
        x += linear(f"{block}.mlp.c_proj", jax.nn.gelu(linear(f"{block}.mlp.c_fc", norm(f"{block}.ln_2", x))))
    logits = (norm("ln_f", x).astype(dtype) @ weights["wte.weight"].astype(dtype).T).astype(jnp.float32)
    picked = jnp.take_along_axis(logits, jnp.roll(ids, -1, 1).reshape(-1, 1), 1)[:, 0]
    return (jax.nn.logsumexp(logits, -1) - picked).reshape(rows, length)[:, :-1].mean()


def make_steps(workload: Workload) -> dict[str, Callable[[], Any]]:
    """A step in each type, which gives its loss and its gradients."""
    cpu, model = jax.devices("cpu")[0], workload.model.get_submodule("transformer")
    weights = {name: jax.device_put(each.detach().numpy(), cpu) for name, each in model.named_parameters()}
    ids = jax.device_put(workload.batch["input_ids"].int().numpy(), cpu)

    def in_type(dtype: Any) -> Callable[[], Any]:
        step = jax.jit(jax.value_and_grad(functools.partial(_loss, config=model.config, dtype=dtype)))
        return lambda: jax.block_until_ready(step(weights, ids))

    return {"XLA, f32": in_type(jnp.float32), "XLA, bf16": in_type(jnp.bfloat16)}
