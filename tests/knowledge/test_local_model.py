import json

import numpy as np
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

from runtime.knowledge.embedding import local, vectors
from runtime.knowledge.embedding.bert import Bert
from runtime.knowledge.models import Passage

WORDS = ["?", "pad", "cats", "purr", "dogs", "bark"]
WIDTH = 8


def tiny_model(folder, model_type="xlm-roberta", first_token=True):
    """A model with random weights, in the files that sentence-transformers writes."""
    shapes = {f"embeddings.{name}_embeddings.weight": (20, WIDTH) for name in ("word", "position", "token_type")}
    norms = ["embeddings"]
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        for name in "self.query", "self.key", "self.value", "output.dense", ".intermediate.dense", ".output.dense":
            name = layer + (name if name.startswith(".") else f".attention.{name}")
            shapes |= {f"{name}.weight": (WIDTH, WIDTH), f"{name}.bias": (WIDTH,)}
    shapes |= {f"{name}.LayerNorm.{part}": (WIDTH,) for name in norms for part in ("weight", "bias")}
    chance, header, data = np.random.default_rng(1), {"__metadata__": {"format": "pt"}}, b""
    for name, shape in shapes.items():
        tensor = (chance.normal(size=shape).astype("<f4").view("<u4") >> 16).astype("<u2").tobytes()
        header[name] = {"dtype": "BF16", "shape": shape, "data_offsets": [len(data), len(data := data + tensor)]}
    start = json.dumps(header).encode().ljust(8000)
    (folder / "model.safetensors").write_bytes(len(start).to_bytes(8, "little") + start + data)
    config = {"model_type": model_type, "hidden_act": "gelu", "layer_norm_eps": 1e-12, "pad_token_id": 1}
    config |= dict.fromkeys(["vocab_size", "max_position_embeddings", "type_vocab_size"], 20)
    config |= {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_hidden_layers": 2, "num_attention_heads": 2}
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": first_token}))
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 512}')
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture
def own_process(monkeypatch, tmp_path, site):
    """The model's process starts anew, with an empty cache and a hub that has nothing."""
    for name, value in {"HF_ENDPOINT": site.url, "HF_HUB_CACHE": str(tmp_path / "cache"), "NO_PROXY": "*"}.items():
        monkeypatch.setenv(name, value)
    local.process.cache_clear()
    yield
    local.process.cache_clear()


@pytest.mark.parametrize(("model_type", "first_token"), [("xlm-roberta", True), ("bert", False)])
def test_vectors_agree_with_those_of_transformers(tmp_path, model_type, first_token):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    reference = transformers.AutoModel.from_pretrained(tiny_model(tmp_path, model_type, first_token), dtype="float32")
    states = reference(torch.tensor([[2, 3, 0, 4]])).last_hidden_state[0].detach().numpy()
    expected = states[0] if first_token else states.mean(axis=0)
    assert np.allclose(Bert(tmp_path).embed("cats purr and dogs"), expected, atol=0.01)


def test_a_local_model_embeds_and_outlives_a_crash(shelf, tmp_path, own_process, monkeypatch):
    monkeypatch.setattr(vectors, "PATIENCE", (0,))
    shelf.change(model=str(tiny_model(tmp_path)))
    shelf.write(A="cats purr " * 30)
    local.process(False).kill()
    shelf.write(B="dogs bark")
    assert [len(passage.vector) for passage in Passage.objects.all()] == [4 * WIDTH] * 2
    assert len(shelf.find("unknown")) == 2 and not shelf.base.notice


def test_a_model_that_cannot_be_had_is_named_and_keywords_serve(shelf, tmp_path, own_process):
    shelf.write(A="Cats purr.")
    for model, cause in [("some/model", "could not be downloaded"), (tiny_model(tmp_path, "gpt2"), "only BERT")]:
        shelf.change(model=str(model))
        shelf.index()
        assert shelf.base.notice.startswith('"handbook" is searched by keywords') and cause in shelf.base.notice
        assert shelf.states() == {"A": "ready"} and shelf.contents("cats") == ["Cats purr."]
