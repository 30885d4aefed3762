"""GGUF files with generated weights, of architectures that only llama.cpp runs."""

from pathlib import Path

import numpy as np
from gguf import GGUFReader, GGUFWriter

WIDTH, INNER, STATE, TAPS, RANK, EXPERTS, LAYERS = 64, 128, 16, 4, 8, 8, 2
COMMON = {"context_length": 256, "embedding_length": WIDTH, "block_count": LAYERS}
SCAN = {
    "feed_forward_length": 0,
    "attention.head_count": 0,
    "ssm.conv_kernel": TAPS,
    "ssm.inner_size": INNER,
    "ssm.state_size": STATE,
    "ssm.time_step_rank": RANK,
}
HYBRID_FEED_FORWARD = {
    "post_attention_norm.weight": (WIDTH,),
    "ffn_gate.weight": (INNER, WIDTH),
    "ffn_up.weight": (INNER, WIDTH),
    "ffn_down.weight": (WIDTH, INNER),
}
# An architecture, its settings, and the shapes of the tensors of each kind of layer, in turn.
MODELS = {
    "experts": (
        "llama",
        {
            "feed_forward_length": INNER,
            "attention.head_count": 2,
            "expert_count": EXPERTS,
            "expert_used_count": 2,
        },
        {f"attn_{part}.weight": (WIDTH, WIDTH) for part in ["q", "k", "v", "output"]}
        | {
            "ffn_norm.weight": (WIDTH,),
            "ffn_gate_inp.weight": (EXPERTS, WIDTH),
            "ffn_gate_exps.weight": (EXPERTS, INNER, WIDTH),
            "ffn_up_exps.weight": (EXPERTS, INNER, WIDTH),
            "ffn_down_exps.weight": (EXPERTS, WIDTH, INNER),
        },
    ),
    "hybrid": (
        "qwen35",
        {
            "feed_forward_length": INNER,
            "attention.head_count": 2,
            "full_attention_interval": 2,
            "rope.dimension_sections": [6, 5, 5, 0],
            "ssm.conv_kernel": TAPS,
            "ssm.inner_size": INNER,
            "ssm.state_size": STATE,
            "ssm.time_step_rank": RANK,
            "ssm.group_count": 2,
        },
        {
            "attn_qkv.weight": (INNER + 4 * STATE, WIDTH),
            "attn_gate.weight": (INNER, WIDTH),
            "ssm_conv1d.weight": (INNER + 4 * STATE, TAPS),
            "ssm_dt.bias": (RANK,),
            "ssm_a": (RANK,),
            "ssm_alpha.weight": (RANK, WIDTH),
            "ssm_beta.weight": (RANK, WIDTH),
            "ssm_norm.weight": (STATE,),
            "ssm_out.weight": (WIDTH, INNER),
        }
        | HYBRID_FEED_FORWARD,
        {f"attn_{part}.weight": (WIDTH, WIDTH) for part in ["k", "v", "output"]}
        | {f"attn_{part}_norm.weight": (WIDTH // 2,) for part in ["q", "k"]}
        | {"attn_q.weight": (2 * WIDTH, WIDTH)}
        | HYBRID_FEED_FORWARD,
    ),
    "mamba": (
        "mamba",
        SCAN,
        {
            "ssm_in.weight": (2 * INNER, WIDTH),
            "ssm_conv1d.weight": (INNER, TAPS),
            "ssm_conv1d.bias": (INNER,),
            "ssm_x.weight": (RANK + 2 * STATE, INNER),
            "ssm_dt.weight": (INNER, RANK),
            "ssm_dt.bias": (INNER,),
            "ssm_a": (INNER, STATE),
            "ssm_d": (INNER,),
            "ssm_out.weight": (WIDTH, INNER),
        },
    ),
    "mamba2": (
        "mamba2",
        SCAN | {"ssm.group_count": 2, "attention.head_count": RANK},
        {
            "ssm_in.weight": (2 * INNER + 4 * STATE + RANK, WIDTH),
            "ssm_conv1d.weight": (INNER + 4 * STATE, TAPS),
            "ssm_conv1d.bias": (INNER + 4 * STATE,),
            "ssm_dt.bias": (RANK,),
            "ssm_a": (RANK, 1),
            "ssm_d": (RANK, 1),
            "ssm_norm.weight": (2, INNER // 2),
            "ssm_out.weight": (WIDTH, INNER),
        },
    ),
}


def write_foreign_model(name: str, tokenizer_from: Path, path: Path) -> None:
    architecture, settings, *layers = MODELS[name]
    writer = GGUFWriter(path, architecture)
    for key, value in (COMMON | settings).items():
        add = writer.add_array if isinstance(value, list) else writer.add_uint32
        add(f"{architecture}.{key}", value)
    writer.add_layer_norm_rms_eps(1e-5)
    fields = GGUFReader(tokenizer_from).fields
    for key, field in fields.items():
        if key.startswith("tokenizer.ggml."):
            writer.add_key_value(key, field.contents(), *field.types)

    shapes = {
        "token_embd.weight": (len(fields["tokenizer.ggml.tokens"].data), WIDTH),
        "output_norm.weight": (WIDTH,),
    }
    for index in range(LAYERS):
        layer = layers[index % len(layers)]
        for part, shape in (layer | {"attn_norm.weight": (WIDTH,)}).items():
            shapes[f"blk.{index}.{part}"] = shape
    generator = np.random.default_rng(1)
    for key, shape in shapes.items():
        spread = 0.5 if "conv1d" in key else 0.15
        values = generator.normal(1 if "norm" in key else 0, spread, shape).astype(np.float32)
        writer.add_tensor(key, -np.abs(values) if key.endswith("ssm_a") else values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
