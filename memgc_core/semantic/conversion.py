"""Writes a BERT or RoBERTa model's safetensors in CTranslate2's format.

CTranslate2's own converter does this through PyTorch, which is many times its size.
"""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import specs
from ctranslate2.specs.common_spec import EmbeddingsMerge
from safetensors import safe_open


def convert(weights_file: Path, config: dict[str, Any], target: Path) -> Any:
    """Returns a judge's last layer, which CTranslate2 does not run, or else `None`.

    That has a row of weights and then a bias for each label, with entailment first.
    """
    kind = config["model_type"], config["hidden_act"]
    if kind not in (("bert", "gelu"), ("roberta", "gelu"), ("xlm-roberta", "gelu")):
        raise ValueError(f"it is {kind[0]}, with {kind[1]}")
    open_weights: Any = partial(safe_open, weights_file, "numpy")
    stored = open_weights().offset_keys()
    names = {name.removeprefix("bert.").removeprefix("roberta."): name for name in stored}

    def tensor(name: str) -> Any:
        # Opened anew each time, or the mapped file would stay in memory beside its copy.
        return open_weights().get_tensor(names[name]).astype(np.float32, copy=False)

    def fill_linear(spec: Any, *layers: str) -> None:
        spec.weight = np.concatenate([tensor(f"{layer}.weight") for layer in layers])
        spec.bias = np.concatenate([tensor(f"{layer}.bias") for layer in layers])

    def fill_norm(spec: Any, layer: str) -> None:
        spec.gamma = tensor(f"{layer}.LayerNorm.weight")
        spec.beta = tensor(f"{layer}.LayerNorm.bias")

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = tensor("embeddings.word_embeddings.weight")
    encoder.embeddings[1].weight = tensor("embeddings.token_type_embeddings.weight")
    is_bert = config["model_type"] == "bert"
    first = 0 if is_bert else config["pad_token_id"] + 1  # RoBERTa counts from after its padding.
    encoder.position_encodings.encodings = tensor("embeddings.position_embeddings.weight")[first:]
    fill_norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        at, attention = f"encoder.layer.{number}", layer.self_attention
        projections = (f"{at}.attention.self.{name}" for name in ("query", "key", "value"))
        fill_linear(attention.linear[0], *projections)
        fill_linear(attention.linear[1], f"{at}.attention.output.dense")
        fill_norm(attention.layer_norm, f"{at}.attention.output")
        fill_linear(layer.ffn.linear_0, f"{at}.intermediate.dense")
        fill_linear(layer.ffn.linear_1, f"{at}.output.dense")
        fill_norm(layer.ffn.layer_norm, f"{at}.output")

    labels = {label.lower(): int(row) for row, label in config.get("id2label", {}).items()}
    model = specs.TransformerEncoderModelSpec(encoder, pooling_layer="entailment" in labels)
    head = None
    if "entailment" in labels:
        fill_linear(model.pooler_dense, "pooler.dense" if is_bert else "classifier.dense")
        last = "classifier" if is_bert else "classifier.out_proj"
        head = np.column_stack([tensor(f"{last}.weight"), tensor(f"{last}.bias")])
        head = np.roll(head, -labels["entailment"], axis=0)
    model.config.layer_norm_epsilon = config["layer_norm_eps"]
    # Texts arrive as numbers from the tokenizer, but the format wants a word for each.
    model.register_vocabulary([str(number) for number in range(config["vocab_size"])])
    model.config.unk_token = "0"
    model.validate()
    model.optimize(quantization="int8")
    model.save(str(target))
    return head
