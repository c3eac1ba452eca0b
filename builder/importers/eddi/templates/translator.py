"""EDDI's templates, tests and paths as ours. They are translated once, here; the engine only ever runs Liquid."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from builder import limits
from builder.importers.eddi.templates import formulas, operations, qute, thymeleaf
from builder.importers.eddi.templates.formulas import Constant, Formula, Untranslatable
from builder.importers.eddi.templates.nodes import Node
from builder.importers.eddi.templates.roots import Roots
from builder.importers.eddi.templates.values import Writer, keys_of
from builder.importers.eddi.templates.writing import Escape, Template, escaped
from builder.spec import templates

SNIPPET = re.compile(r"\{snippets\.(\w+)\}|\[[\[(]\$\{snippets\.(\w+)\}[\])]\]")
FIRST_MARK = re.compile(r"\[[\[(][^\[\]{]{0,200}\$\{|\[#|\[/|\$?\{(?:[#/!|]|[^\W\d])")


@dataclass(frozen=True)
class Translator:
    roots: Roots
    is_v6: bool
    on_loss: Callable[[str], None]
    """Is told what had to be left out of a template."""
    variables: dict[str, str] = field(default_factory=dict)
    reveals: list[str] | None = None

    def parse(self, source: str) -> tuple[list[Node], bool]:
        """The tree, and whether it is Qute. An export of either version may hold both languages."""
        if len(source) > limits.IMPORTED_TEMPLATE_CHARACTERS and "{" in source:
            raise Untranslatable(f"more than {limits.IMPORTED_TEMPLATE_CHARACTERS:,} characters")
        if thymeleaf.SIGN.search(source):
            return thymeleaf.parse(source), False
        return (qute.parse(source), True) if self.is_v6 or qute.SIGN.search(source) else ([source], False)

    def writer(self, *, is_qute: bool) -> Writer:
        out = Writer(self.roots, is_qute=is_qute, reveals=self.reveals)
        out.variables = self.variables
        return out

    def template(self, source: str, escape: Escape | None = None) -> str:
        """What cannot be translated is left out. If the parts cannot be told apart, only the text before them stays."""
        source = SNIPPET.sub(lambda found: self.roots.snippets.get(found[1] or found[2], found[0]), source, count=50)
        try:
            nodes, is_qute = self.parse(source)
            return self.written(nodes, escape, is_qute=is_qute)
        except Untranslatable as cause:
            self.on_loss(str(cause))
            return escaped(FIRST_MARK.split(source, maxsplit=1)[0], is_last=True)

    def written(self, nodes: list[Node], escape: Escape | None = None, *, is_qute: bool) -> str:
        """Raises `Untranslatable` if the result would be no valid template."""
        template = Template(self.writer(is_qute=is_qute), escape)
        template.write(nodes)
        for cause in template.lost:
            self.on_loss(cause)
        return checked("".join(template.out.pieces))

    def test(self, formula: Formula) -> str:
        """A template that gives `true` if the formula holds. Raises `Untranslatable`."""
        out = self.writer(is_qute=self.is_v6)
        out.tag(f"if {operations.test(formula, out)}")
        return checked("".join(out.pieces) + "true{% endif %}")

    def as_json(self, formula: Formula) -> str:
        """A template that gives the formula's value as JSON. Raises `Untranslatable`."""
        out = self.writer(is_qute=False)
        code = operations.value(formula, out).then("json")
        return checked("".join(out.pieces) + f"{{{{ {code.text} }}}}")

    def path(self, formula: Formula) -> str | None:
        """Our path for the formula, if it is no more than a path. Raises `Untranslatable`."""
        if not (keys := keys_of(formula)):
            return None
        keys = self.roots.resolve(keys[:-1] if keys[-1] == "orEmpty" else keys)
        if keys[-1] == "length":
            if keys[-2:-1] != ["input"]:
                return None
            keys = [*keys[:-1], "size"]
        if any(isinstance(key, str) and not re.fullmatch(r"[^.\[\]]+", key) for key in keys):
            return None
        return "".join(f"[{key:d}]" if isinstance(key, int) else f".{key}" for key in keys)[1:]

    def list_path(self, source: str) -> str:
        """Raises `Untranslatable`."""
        if not (path := self.path(formulas.parse(source))):
            raise Untranslatable("a list that is worked out, not named")
        return path

    def filter(self, source: str) -> str:
        """Raises `Untranslatable`."""
        formula = formulas.parse(source) if source.strip() else Constant(True)
        return "" if formula == Constant(True) else self.test(formula)


def checked(template: str) -> str:
    try:
        return templates.checked(template)
    except ValueError, RecursionError:
        raise Untranslatable("a template that is too intricate") from None
