"""Runs a sentence-transformers model of the BERT family on NumPy, which spares the install a gigabyte of PyTorch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Array = NDArray[Any]
FILES = ["config.json", "1_Pooling/config.json", "sentence_bert_config.json", "tokenizer.json", "model.safetensors"]
STORED = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
WORDS = "embeddings.word_embeddings.weight"


def mapped(file: Path) -> dict[str, Array]:
    """The tensors of a safetensors file, left on disk. That format's library cannot give bfloat16 to NumPy."""
    content = np.asarray(np.memmap(file, mode="r"))
    start = 8 + int(content[:8].view("<u8")[0])
    return {
        name: content[start:][slice(*about["data_offsets"])].view(STORED[about["dtype"]]).reshape(about["shape"])
        for name, about in json.loads(content[8:start].tobytes()).items()
        if about.get("dtype") in STORED
    }


def widened(tensor: Array) -> Array:
    return (tensor.astype(np.uint32) << 16).view(np.float32) if tensor.dtype == "<u2" else tensor.astype(np.float32)


def gelu(x: Array) -> Array:
    return np.asarray(0.5 * x * (1 + np.tanh(x * (0.7978845608 + 0.0356774081 * x * x))))


class Bert:
    def __init__(self, folder: Path) -> None:
        if missing := [file for file in FILES if not (folder / file).exists()]:
            raise ValueError(f"it has no {missing[0]}")
        self.config, pooling, limits = (json.loads((folder / file).read_bytes()) for file in FILES[:3])
        if self.config.get("model_type") not in ("bert", "xlm-roberta") or self.config.get("hidden_act") != "gelu":
            raise ValueError("only BERT and XLM-RoBERTa models run locally. Serve others through a connection")
        self.first_position = 0 if self.config["model_type"] == "bert" else self.config["pad_token_id"] + 1
        self.takes_first_token = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        positions = self.config["max_position_embeddings"] - self.first_position
        self.tokenizer.enable_truncation(min(limits.get("max_seq_length") or positions, positions))
        tensors = mapped(folder / "model.safetensors")
        self.words = tensors.pop(WORDS)  # Most of the file. Only the rows that are used come into memory.
        self.weights = {name: np.ascontiguousarray(widened(tensor)) for name, tensor in tensors.items()}

    def embed(self, text: str) -> Array:
        ids = self.tokenizer.encode(text).ids
        x = widened(self.words[ids]) + self.weights["embeddings.token_type_embeddings.weight"][0]
        x += self.weights["embeddings.position_embeddings.weight"][self.first_position :][: len(ids)]
        x = self.normed("embeddings", x)
        for number in range(layers := self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            asking = x[:1] if self.takes_first_token and number == layers - 1 else x
            attended = self.dense(f"{layer}.attention.output.dense", self.attention(layer, asking, x))
            x = self.normed(f"{layer}.attention.output", asking + attended)
            inner = gelu(self.dense(f"{layer}.intermediate.dense", x))
            x = self.normed(f"{layer}.output", x + self.dense(f"{layer}.output.dense", inner))
        return np.asarray(x.mean(axis=0))

    def attention(self, layer: str, asking: Array, x: Array) -> Array:
        def by_head(name: str, tokens: Array) -> Array:
            projected = self.dense(f"{layer}.attention.self.{name}", tokens)
            return projected.reshape(len(tokens), self.config["num_attention_heads"], -1).swapaxes(0, 1)

        query, key, value = by_head("query", asking), by_head("key", x), by_head("value", x)
        scores = query * query.shape[-1] ** -0.5 @ key.swapaxes(1, 2)
        scores -= scores.max(axis=-1, keepdims=True)
        np.exp(scores, out=scores)
        return np.asarray(scores @ value / scores.sum(axis=-1, keepdims=True)).swapaxes(0, 1).reshape(asking.shape)

    def dense(self, name: str, x: Array) -> Array:
        return np.asarray(x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"])

    def normed(self, name: str, x: Array) -> Array:
        x = (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(
            x.var(axis=-1, keepdims=True) + self.config["layer_norm_eps"]
        )
        return np.asarray(x * self.weights[f"{name}.LayerNorm.weight"] + self.weights[f"{name}.LayerNorm.bias"])
