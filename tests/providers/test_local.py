"""The local provider, with its models on a loopback hub. These tests need the extra `local`.

One also needs a real model: `hf download HuggingFaceTB/SmolLM2-135M-Instruct`.
"""

import re
import shutil
from pathlib import Path

import pytest

from builder.admin.display import url_of
from builder.models import Connection
from tests.admin.pages import errors_of, news_of, submit
from tests.providers.test_wizard import interview
from tests.providers.vendors.hub import Hub

pytest.importorskip("huggingface_hub")
REAL, TINY = "HuggingFaceTB/SmolLM2-135M-Instruct", "ours/tiny"
TEMPLATE = "{% for each in messages %}[{{ each.role }}]{{ each.content }}{% endfor %}[assistant]"


@pytest.fixture(scope="module")
def transformers():
    pytest.importorskip("torch")
    return pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def tiny(transformers, tmp_path_factory):
    """The folder of an untrained model that has a token for each byte."""
    folder = tmp_path_factory.mktemp("tiny")
    transformers.ByT5Tokenizer(chat_template=TEMPLATE).save_pretrained(folder)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.LlamaConfig(vocab_size=384, max_position_embeddings=2048, eos_token_id=1, **sizes)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    (folder / "modeling.py").write_text("raise SystemExit")
    return folder


@pytest.fixture
def script(transformers, monkeypatch):
    """Make the model write each text that is added to this list. Its `prompts` are what the model read."""

    class Script(list):
        prompts = []

    def forced(model, input_ids, **options):
        script.prompts.append(tokenizer.decode(input_ids[0]))
        tokens, start = tokenizer.encode(script.pop(0)), input_ids.shape[1]
        allowed = lambda _, so_far: [tokens[len(so_far) - start]]  # noqa: E731
        return generate(model, input_ids=input_ids, prefix_allowed_tokens_fn=allowed, **options)

    script, tokenizer, generate = Script(), transformers.ByT5Tokenizer(), transformers.LlamaForCausalLM.generate
    monkeypatch.setattr(transformers.LlamaForCausalLM, "generate", forced)
    return script


@pytest.fixture
def real():
    from huggingface_hub import try_to_load_from_cache

    files = [try_to_load_from_cache(REAL, name) for name in ("model.safetensors", "tokenizer.json")]
    if not all(isinstance(each, str) for each in files):
        pytest.skip(f"{REAL} has not been downloaded")
    return Path(files[0]).parent


@pytest.fixture
def hub(stand, tiny, tmp_path, monkeypatch):
    """The hub has the tiny model, and this server has none yet."""
    from huggingface_hub import constants

    hub = stand.vendor = Hub()
    hub.folders[TINY] = tiny
    monkeypatch.setattr(constants, "ENDPOINT", stand.origin)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", stand.origin + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_TOKEN", "the-hosts-own")
    yield hub
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)


@pytest.fixture
def local(hub, connect):
    return connect("main", "local", model=TINY)


def test_the_wizard_leads_to_a_real_answer_with_no_key_and_no_server(real, hub, api):
    hub.folders[REAL] = real
    wizard, asked = interview(api, provider="Local, on this server", modelName=REAL, prompt="You are helpful.")
    assert not asked.keys() & {"baseUrl", "apiKey"}
    *events, done = api.start(wizard.properties["slug"]).stream("What is the capital of France?")
    labels = [event["label"] for event in events if event["type"] == "progress"]
    assert len([label for label in labels if re.search(r": \d+% of 27\d MB", label)]) > 10, labels
    assert labels[-3:] == [f"Downloaded {REAL}", "Loading the model", "Loaded the model"]
    assert "Paris" in done["turn"]["text"]
    assert done["turn"]["usage"]["completion"] > 0 == done["turn"]["cost"]


def test_it_streams_calls_tools_and_hears_of_a_bad_call(local, chat, script):
    good = '<tool_call>{"name": "calculator", "arguments": {"expression": "17*23"}}</tool_call>'
    script += [f'Let me see. {good}<tool_call>{{"name": "calculator", oops', "<think>Hm</think> It is 391."]
    *events, done = chat().stream("What is 17 * 23?")
    turn = done["turn"]
    assert "".join(e["text"] for e in events if e["type"] == "delta") == turn["text"] == "Let me see.\n\nIt is 391."
    assert [part["status"] for part in turn["messages"] if part["type"] == "tool"] == ["done", "failed"]
    assert '"name": "calculator"' in script.prompts[0] and "<tool_response>\n391\n" in script.prompts[1]
    assert turn["usage"]["prompt"] >= sum(map(len, script.prompts))


def test_a_history_larger_than_the_window_loses_its_oldest_exchanges(local, chat, script):
    script += ["One", "Two"]
    talk = chat(tools=[], history=-1)
    assert talk.say(f"first {'x' * 1000}", f"second {'x' * 1000}")["text"] == "Two"
    assert "first" not in script.prompts[-1]
    assert talk.send("x" * 2000).json()["error"]["code"] == "model_context"


def test_a_broken_download_is_finished_later_and_brings_no_code_and_sends_no_token(local, hub, chat, script):
    hub.withheld, talk = {"tokenizer_config.json"}, chat()
    failed = talk.send("Hi").json()
    assert "could not be downloaded" in failed["error"]["message"] and failed["messages"][0]["status"] == "failed"
    hub.withheld = set()
    script += ["Hello"]
    assert talk.say("Hi")["text"] == "Hello"
    assert not [each for each in hub.requests if each.url.path.endswith(".py") or "authorization" in each.headers]
    hub.requests.clear()
    assert local.test().works and hub.requests == []


def test_the_test_button_finds_the_model_or_says_why_not(hub, client, member, tmp_path):
    client.force_login(member)
    hub.folders["ours/pickled"] = tmp_path
    for name in ("config.json", "pytorch_model.bin"):
        (tmp_path / name).write_text("{}")
    submit(client, "/admin/builder/connection/add/", name="main", provider="local", base_url="left over")
    assert (stored := Connection.objects.get()).model == "Qwen/Qwen3-1.7B"
    for model, news in {
        TINY: "was found",
        "ours/typo": "has no model ours/typo",
        "ours/pickled": "safetensors",
    }.items():
        assert news in news_of(submit(client, url_of(stored), model=model, _test=""))


def test_only_the_operator_can_name_a_folder(local, tiny, chat, script, client, member, connect):
    client.force_login(member)
    assert "operator" in errors_of(submit(client, url_of(local), model=str(tiny)))["model"][0]
    assert "Only an administrator" in chat(model=str(tiny)).send("Hi").json()["error"]["message"]
    connect("folder", "local", model=str(tiny))
    script += ["Hello"]
    assert chat(model={"connection": "folder"}).say("Hi")["text"] == "Hello"
