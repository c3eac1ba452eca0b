"""EDDI's chat shows HTML, and ours shows Markdown."""

import re

FLAGS = re.IGNORECASE | re.DOTALL
RULES = [
    (re.compile(pattern, FLAGS), replacement)
    for pattern, replacement in [
        (r"<(b|strong)>(\s*+)([^<]*[^<\s])(\s*+)</\1>", r"\2**\3**\4"),
        (r"<(i|em)>(\s*+)([^<]*[^<\s])(\s*+)</\1>", r"\2*\3*\4"),
        (r"<code>([^<]+)</code>", r"`\1`"),
        (r"""<a\s[^<>]{0,200}?href=(["'])([^<>"']+)\1[^<>]*>([^<]+)</a>""", r"[\3](<\2>)"),
        (r"""<img\s[^<>]{0,200}?src=(["'])([^<>"']+)\1[^<>]*>""", r"![](<\2>)"),
        (r"(?:<br\s*/?>){2,}|</?(?:p|ul|ol)>", "\n\n"),
        (r"<br\s*/?>", "  \n"),
        (r"<li>", "\n- "),
        (r"</li>", ""),
    ]
]
TAG = re.compile(r"</[a-z]\w*>", re.IGNORECASE)


def as_markdown(text: str) -> str:
    for pattern, replacement in RULES if "<" in text else ():
        text = pattern.sub(replacement, text)
    return text


def link(label: str, address: str) -> str:
    return f"[{label}](<{address}>)" if re.search(r"[\s()]", address) else f"[{label}]({address})"
