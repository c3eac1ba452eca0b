"""Parser steps, with their dictionaries and corrections."""

import re

from builder.importers.eddi import formats
from builder.importers.eddi.scene import Data, Scene, valid
from builder.importers.eddi.workflows import Step
from builder.spec.base import snake_case
from builder.spec.parser import Word, WordPattern

BUILT_IN = ("integer", "decimal", "email", "time", "punctuation", "ordinal_number")
CORRECTIONS = {
    "levenshtein": "typos",
    "merged_terms": "merged_words",
    "phonetic": "sound",
    "contracted_words": "contractions",
    "special_character": "accents",
    "allowed_character": "symbols",
}


def convert(step: Step, scene: Scene) -> list[Data]:
    data: Data = {"type": "parser", "words": [], "patterns": [], "built_in": [], "corrections": []}
    for family, extensions in step.given.extensions.items():
        for extension in extensions or ():
            add_extension(family, extension, data, scene)
    # With one language in all, clients need not say which they speak.
    languages = {each.lang.lower() for other in scene.steps for each in other.dictionaries} - {""}
    for dictionary in step.dictionaries:
        language = dictionary.lang if len(languages) > 1 else ""
        add_entries(dictionary, language, data, scene, keeps_unused=step.flag("includeUnused", True))
    if len(languages) > 1:
        scene.warn('Some words count in one language only. Send it as "lang" in the context; the default is en')
    has_model = any(other.kind == "langchain" for other in scene.steps)  # Which needs indentation as it was typed.
    flags = {
        "include_unknown": step.flag("includeUnknown", True),
        "append_expressions": step.flag("appendExpressions", True),
        "trim_spaces": not has_model,
    }
    return [data | flags]


def add_extension(family: str, extension: formats.Step, data: Data, scene: Scene) -> None:
    kind = snake_case(extension.kind)
    if family == "dictionaries" and kind in BUILT_IN:
        data["built_in"].append(kind)
    elif family != "dictionaries" and kind in CORRECTIONS:
        data["corrections"].append(CORRECTIONS[kind])
        if re.fullmatch(r"\d{1,3}", distance := str(extension.config.get("distance")).strip()):
            data["typo_distance"] = min(max(int(distance), 1), 5)
    elif kind not in ("regular", "punctuation"):  # Our parser always takes punctuation off words.
        scene.warn(f'The parser has no "{extension.kind[:80]}" among its {family[:80]}, so that is left out')


def add_entries(dictionary: formats.Dictionary, language: str, data: Data, scene: Scene, *, keeps_unused: bool) -> None:
    for entry in (*dictionary.words, *dictionary.phrases):
        unused = f"unused({re.sub(r'[(),]', '', entry.text)})" if keeps_unused else ""
        if entry.text.strip() and (meaning := entry.expressions.strip() or unused):
            with scene.at("word", entry.text):
                data["words"].append(valid(Word, {"text": entry.text, "expressions": meaning, "language": language}))
    for entry in dictionary.reg_exs:
        with scene.at("regular expression", entry.text):
            pattern = {"pattern": entry.text, "expressions": entry.expressions, "language": language}
            data["patterns"].append(valid(WordPattern, pattern))
