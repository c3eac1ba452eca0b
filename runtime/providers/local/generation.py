"""Loads a model and lets it write. All of it runs on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jinja2
import safetensors
import torch
import transformers

from runtime.engine.records import Usage
from runtime.providers.base import Message, Reply, Request
from runtime.providers.failures import ModelFailure
from runtime.providers.local import prompt
from runtime.providers.local.work import Work

CONTEXT_TOKENS = 8_192
"""Reading more than this takes a CPU minutes."""
ANSWER_TOKENS = 2_048


@contextmanager
def as_model_failure() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RuntimeError, ImportError, jinja2.TemplateError, safetensors.SafetensorError) as error:
        raise ModelFailure(f"it cannot be run: {error}") from error


@as_model_failure()
def load(folder: Path) -> tuple[Any, Any]:
    """The tokenizer and the model."""
    transformers.logging.disable_progress_bar()
    if not folder.is_dir():
        raise ModelFailure("there is no such folder")
    safely: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder, **safely)
    if not tokenizer.chat_template:
        raise ModelFailure("it is no chat model: it has no chat template")
    # A model's own settings can name an attention kernel on the hub, which is code.
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(
        folder, use_safetensors=True, attn_implementation="sdpa", **safely
    )
    return tokenizer, model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")


@as_model_failure()
def generate(tokenizer: Any, model: Any, request: Request, work: Work) -> Reply:
    inputs = tokenizer.apply_chat_template(
        prompt.conversation(request), add_generation_prompt=True, enable_thinking=False, return_tensors="pt"
    )
    length = inputs["input_ids"].shape[1]
    window = min(getattr(model.config.get_text_config(), "max_position_embeddings", CONTEXT_TOKENS), CONTEXT_TOKENS)
    if length > (most := window * 7 // 8):
        raise ModelFailure(f"the messages take {length:,} tokens, and it can read {most:,}", "model_context")
    options: dict[str, Any] = {"max_new_tokens": min(window - length, ANSWER_TOKENS)}
    if (temperature := request.temperature) is not None:
        options |= {"do_sample": True, "temperature": temperature} if temperature else {"do_sample": False}
    writer = Writer(tokenizer, work, bool(request.tools))
    work.tell("")
    total = model.generate(**inputs.to(model.device), streamer=writer, **options).shape[1]
    message = prompt.message_of(writer.written) if request.tools else Message("assistant", writer.written)
    return Reply(message, Usage(length, total - length, total))


class Writer(transformers.TextStreamer):  # type: ignore[misc]
    """Hears of every token, and passes on the text that is no tool call."""

    def __init__(self, tokenizer: Any, work: Work, has_tools: bool) -> None:
        super().__init__(tokenizer, skip_prompt=True, skip_special_tokens=True)
        self.work, self.has_tools = work, has_tools
        self.written = self.shown = ""

    def on_finalized_text(self, text: str, stream_end: bool = False) -> None:
        self.written += text
        shown = prompt.shown_part(self.written) if self.has_tools else self.written
        self.work.tell(shown[len(self.shown) :])
        self.shown = max(shown, self.shown, key=len)
