"""Keeps a model's `<think>` reasoning out of what users and later turns see."""

import re

OPEN, CLOSE = "<think>", "</think>"
# Some chat templates put the opening tag into the prompt, so that only the closing one arrives.
UNOPENED = re.compile(r"(?<![`\"'])</think>(?![`\"'])")
BEGINS_IN_THOUGHT = re.compile(
    r"(?<![a-z\d])r1(?!\d)|qwq|think|reasoning|qwen-?3\.[5-9]|glm-?[4-9]|minimax|nemotron|exaone"
)
"""The names of models with such a template, in lower case."""


class ThinkingFilter:
    """Takes an answer piece by piece. Only an opening tag at its very start counts; one further on is text."""

    def __init__(self, *, in_thought: bool = False) -> None:
        self.held = OPEN if in_thought else ""
        self.passing = False

    def feed(self, piece: str) -> str:
        if self.passing:
            return piece
        self.held = (self.held + piece).lstrip()
        if self.held.startswith(OPEN):
            _, closed, answer = self.held.partition(CLOSE)
            if not closed:
                self.held = OPEN + self.held[len(OPEN) :][-len(CLOSE) :]
                return ""
            self.held = ""
            return self.feed(answer)
        if OPEN.startswith(self.held):
            return ""
        self.passing = True
        return self.held


def without_thinking(answer: str) -> str:
    """The same for a whole answer, which can also show that it began in mid-thought."""
    thinking = ThinkingFilter()
    text = thinking.feed(answer) or ("" if thinking.held.startswith(OPEN) else thinking.held)
    return text[end:].lstrip() if (end := unopened_end(text)) else text


def unopened_end(answer: str) -> int:
    """Where reasoning without an opening tag ends, or 0."""
    found = UNOPENED.search(answer) if CLOSE in answer else None
    return found.end() if found and OPEN not in answer[: found.start()] else 0
