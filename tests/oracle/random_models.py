"""Small transformers models of each family, with weights large enough that each one matters."""

from pathlib import Path

import torch
from transformers import AutoConfig, AutoModelForCausalLM

SIZES = {
    "vocab_size": 49152,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 256,
}
SCALED = {"rope_theta": 500.0, "factor": 4.0}
STRETCHED = SCALED | {"original_max_position_embeddings": 64}
LLAMA3 = STRETCHED | {
    "rope_type": "llama3",
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
}
FAMILIES = {
    "llama-biases": ("llama", {"attention_bias": True, "mlp_bias": True}),
    "llama-linear": ("llama", {"rope_parameters": SCALED | {"rope_type": "linear"}}),
    "llama3": ("llama", {"rope_parameters": LLAMA3, "tie_word_embeddings": True}),
    "mistral": ("mistral", {"head_dim": 32}),
    "qwen2": ("qwen2", {}),
    "qwen2-yarn": ("qwen2", {"rope_parameters": STRETCHED | {"rope_type": "yarn"}}),
    "qwen3": ("qwen3", {"head_dim": 32}),
}

WINDOWS = ["sliding_attention", "full_attention"] * 2
HYBRID = {
    "num_hidden_layers": 4,
    "head_dim": 32,
    "linear_key_head_dim": 16,
    "linear_value_head_dim": 16,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 6,
}
EXPERTS = {"num_experts": 5, "num_experts_per_tok": 2, "moe_intermediate_size": 32}
GEMMA = {"num_hidden_layers": 7, "head_dim": 32, "sliding_window": 9}
GEMMA4 = GEMMA | {"num_hidden_layers": 4, "layer_types": WINDOWS}
GEMMA4 |= {"global_head_dim": 64, "final_logit_softcapping": 3.0}
GEMMA3_ROPE = {
    "full_attention": {"rope_type": "linear", "factor": 8.0, "rope_theta": 1e6},
    "sliding_attention": {"rope_type": "default", "rope_theta": 100.0},
}
GRANITE = {
    "embedding_multiplier": 3.0,
    "attention_multiplier": 0.1,
    "residual_multiplier": 0.6,
    "logits_scaling": 4.0,
}
TRUNCATED_YARN = STRETCHED | {"rope_type": "yarn", "truncate": True}
GPT_OSS = {
    "head_dim": 32,
    "sliding_window": 9,
    "num_local_experts": 5,
    "num_experts_per_tok": 2,
}
# The architectures that need llama.cpp 1.0 as their second opinion.
NEWER_FAMILIES = {
    "qwen3moe": ("qwen3_moe", EXPERTS | {"head_dim": 32, "norm_topk_prob": True}),
    "qwen35": ("qwen3_5_text", HYBRID),
    "qwen35moe": (
        "qwen3_5_moe_text",
        HYBRID | EXPERTS | {"shared_expert_intermediate_size": 64},
    ),
    "gemma3": (
        "gemma3_text",
        GEMMA | {"query_pre_attn_scalar": 32, "rope_parameters": GEMMA3_ROPE},
    ),
    "gemma4-small": (
        "gemma4_text",
        GEMMA4
        | {"hidden_size_per_layer_input": 32, "vocab_size_per_layer_input": 1000}
        | {"num_kv_shared_layers": 2, "use_double_wide_mlp": True},
    ),
    "gemma4-experts": (
        "gemma4_text",
        GEMMA4
        | {"hidden_size_per_layer_input": 0, "attention_k_eq_v": True}
        | {"num_global_key_value_heads": 1, "enable_moe_block": True, "num_experts": 5}
        | {"top_k_experts": 2, "moe_intermediate_size": 32},
    ),
    "gpt-oss": ("gpt_oss", GPT_OSS | {"rope_parameters": TRUNCATED_YARN}),
    "granite": ("granite", GRANITE | {"attention_bias": True}),
    "granitemoe": ("granitemoe", GRANITE | {"num_local_experts": 5}),
}


def randomize(model: torch.nn.Module) -> None:
    """Weights that multiply are near 1, as are those that transformers starts at 1."""
    with torch.no_grad():
        for name, weight in model.state_dict().items():
            is_factor = bool((weight == 1).all()) and "bias" not in name
            weight.normal_(1 if is_factor else 0, 0.15)


def save_random_model(model_type: str, settings: dict, folder: Path) -> None:
    """Saves it in several shards, without a tokenizer."""
    torch.manual_seed(1)
    model = AutoModelForCausalLM.from_config(
        AutoConfig.for_model(model_type, **SIZES | settings)
    )
    randomize(model)
    model.save_pretrained(folder, max_shard_size="100KB")
