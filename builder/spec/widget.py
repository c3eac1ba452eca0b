"""How an agent's chat looks and reads, on its own page and as a widget on other sites."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field
from yarl import URL

from builder import limits
from builder.spec.base import Label, LongText, Name, Spec, Text, as_names, as_text, snake_case, suggestion

WORDS: dict[str, str] = json.loads((Path(__file__).parents[1] / "static/builder/words.json").read_bytes())
"""All that the chat itself says to a visitor. Its scripts read the same file."""
PLACEHOLDER = re.compile(r"\{\w+\}")
HOST = r"(\*\.)?[a-z0-9-]+(\.[a-z0-9-]+)*"


def checked_origin(text: str) -> str:
    """People paste a page's address, or type a bare host. The result goes into a header."""
    if text == "*":
        return text
    scheme = "http" if re.match(r"(localhost|127\.[\d.]+)([:/]|$)", text) else "https"
    url = URL(text if "://" in text else f"{scheme}://{text}")
    if url.scheme not in ("http", "https") or url.user or not re.fullmatch(HOST, url.raw_host or ""):
        raise ValueError("must be a site's address, as in https://shop.example.com or https://*.example.com")
    return f"{url.scheme}://{url.host_port_subcomponent}"


def checked_logo(text: str) -> str:
    if (text := text.strip()) and not re.fullmatch(r"data:image/[\w.+-]+;base64,[\w+/=]+", text, re.ASCII):
        if not re.fullmatch(r"https?://[^\s*]+", text):
            raise ValueError("must be an image's address, as in https://shop.example.com/logo.png")
        checked_origin(text)
    return text


def checked_color(text: str) -> str:
    if not (found := re.fullmatch(r"#?([0-9a-f]{6}|[0-9a-f]{3})|", text.lower())):
        raise ValueError('must be a colour such as "#0f766e". In YAML it needs the quotes')
    digits = found[1] or ""
    return digits and f"#{digits if len(digits) == 6 else ''.join(2 * digit for digit in digits)}"


def checked_language(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*", text := text.replace("_", "-")):
        raise ValueError("must be a language's code, such as de or pt-BR")
    return text


def word_keys(given: Any) -> Any:
    """YAML reads the keys `yes` and `no` as truth values."""
    if not isinstance(given, dict):
        return given
    keyed = {snake_case(as_text(key) or ""): text for key, text in given.items() if text not in (None, "")}
    return {{"true": "yes", "false": "no"}.get(key, key): text for key, text in keyed.items()}


def checked_words(words: dict[str, str]) -> dict[str, str]:
    for key, text in words.items():
        if key not in WORDS:
            hint = suggestion(key, WORDS)
            raise ValueError(f'has no text called "{key}". {hint if hint.startswith("Did") else ""}'.strip())
        known = PLACEHOLDER.findall(WORDS[key])
        for placeholder in set(PLACEHOLDER.findall(text)) - set(known):
            raise ValueError(f'"{key}" cannot use {placeholder}. It has {" and ".join(known) or "no placeholder"}')
    return words


Wording = Annotated[Text, Field(max_length=limits.WORDING_CHARACTERS)]


class Widget(Spec):
    model_config = ConfigDict(title="Widget")
    origins: Annotated[list[Annotated[Name, AfterValidator(checked_origin)]], BeforeValidator(as_names)] = Field(
        [],
        max_length=limits.WIDGET_ORIGINS,
        title="Allowed sites",
        description="Only these can show the widget, as in https://shop.example.com. Use * for any site.",
    )
    title: Label = Field("", title="Title", description="Empty: the agent's name.")
    logo: Annotated[Text, Field(max_length=limits.LOGO_CHARACTERS), AfterValidator(checked_logo)] = Field(
        "", title="Logo", description="The address of a square image."
    )
    color: Annotated[Label, AfterValidator(checked_color)] = Field("", title="Colour", description="As in #0f766e.")
    privacy_notice: LongText = Field(
        "",
        max_length=limits.WORDING_CHARACTERS,
        title="Privacy notice",
        description="Shown until the visitor writes. A link is written [like this](https://shop.example.com/privacy).",
    )
    starters: Annotated[
        list[Annotated[Name, Field(json_schema_extra={"widget": "textarea"})]],
        BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    ] = Field([], max_length=limits.STARTERS, title="Starter questions", description="Buttons in a new conversation.")
    identity_secret: Label = Field(
        "",
        title="Identity secret",
        description="Your site's server signs who a visitor is with it. It needs at least 32 characters.",
        json_schema_extra={"options": "secrets"},
    )
    language: Annotated[Label, AfterValidator(checked_language)] = Field(
        "en", title="Language", description="The code of the language that the texts are in, such as de."
    )
    words: Annotated[dict[str, Wording], BeforeValidator(word_keys), AfterValidator(checked_words)] = Field(
        {}, title="Texts", description="Your own in place of the chat's."
    )
    tool_names: dict[Name, Name] = Field({}, title="Names of tools", description="What visitors see a tool called.")

    @classmethod
    def respell(cls, data: dict[str, Any]) -> dict[str, Any]:
        spellings = {"colour": "color", "allowed_origins": "origins", "starter_questions": "starters"}
        return {spellings.get(key, key): value for key, value in data.items()}

    def word(self, key: str) -> str:
        return self.words.get(key) or WORDS[key]
