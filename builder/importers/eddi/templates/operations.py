"""What each operator and method of a formula becomes."""

from builder.importers.eddi.templates.formulas import Call, Constant, Formula, Member, Name, Untranslatable
from builder.importers.eddi.templates.values import Code, Kind, Writer, keys_of, subscript

FILTERS: dict[tuple[str, int], tuple[str, Kind]] = {
    ("-", 1): ("minus: {}", "number"),
    ("*", 1): ("times: {}", "number"),
    ("/", 1): ("divided_by: {}", "number"),
    ("%", 1): ("modulo: {}", "number"),
    ("toLowerCase", 0): ("downcase", "text"),
    ("toUpperCase", 0): ("upcase", "text"),
    ("reversed", 0): ("reverse", "any"),
    ("entrySet", 0): ("entries", "any"),
    ("values", 0): ('entries | map: "value"', "any"),
    ("take", 1): ("slice: 0, {}", "any"),
    **dict.fromkeys([("keys", 0), ("keySet", 0)], ('entries | map: "key"', "any")),
    ("toString", 0): ('append: ""', "text"),
    ("replace", 2): ("replace: {}, {}", "text"),
    ("prepend", 1): ("prepend: {}", "text"),
    ("abbreviate", 1): ("truncate: {}", "text"),
    ("charAt", 1): ("slice: {}", "text"),
    ("substring", 1): ("slice: {}, 1000000", "text"),
    ("substringBefore", 1): ("split: {} | first", "text"),
    ("indexOf", 1): ("index_of: {}", "number"),
    ("lastIndexOf", 1): ("last_index_of: {}", "number"),
    ("serialize", 0): ("json", "text"),
    ("deserialize", 0): ("parse_json", "any"),
    ("base64Url", 0): ("base64_url_safe_encode", "text"),
    ("urlEncode", 0): ("url_encode", "text"),
    ("escapeQueryParam", 0): ("url_encode", "text"),
    ("extractId", 0): ('split: "?" | first | split: "/" | last', "text"),
    ("extractVersion", 0): ('split: "version=" | slice: 1 | first | split: "&" | first', "text"),
    **dict.fromkeys([("base64", 0), ("base64Mime", 0)], ("base64_encode", "text")),
    **dict.fromkeys([("trim", 0), ("strip", 0)], ("strip", "text")),
    **dict.fromkeys([("length", 0), ("size", 0)], ("size", "number")),
    **dict.fromkeys([("concat", 1), ("append", 1)], ("append: {}", "text")),
    **dict.fromkeys([("split", 1), ("listSplit", 1), ("arraySplit", 1)], ("split: {}", "any")),
    **dict.fromkeys([("join", 1), ("listJoin", 1), ("arrayJoin", 1)], ("join: {}", "text")),
    **dict.fromkeys([("?:", 1), ("or", 1), ("defaultString", 1)], ("default: {}, allow_false: true", "any")),
}
HELPERS = ("strings", "lists", "arrays", "sets", "maps", "uris", "json", "encoder", "uuidUtils")
UNCHANGED = ("raw", "safe", "orEmpty")
WITHOUT_BRACKETS = ("toLowerCase", "toUpperCase", "trim", "strip", "isEmpty", *UNCHANGED)
VIEWS = ("keys", "keySet", "values", "entrySet", "reversed")
"""Of a list or an object, unless it has a field of that name."""
TESTS = ("not", "and", "or", "==", "!=", "<", "<=", ">", ">=", "in")
TESTING_METHODS = ("equals", "equalsIgnoreCase", "contains", "containsKey", "startsWith", "endsWith", "isEmpty")


def value(formula: Formula, out: Writer) -> Code:
    """Raises `Untranslatable`."""
    match formula:
        case Constant(constant):
            return out.constant(constant)
        case Member(owner, Constant(str(name))) if out.is_qute and name in WITHOUT_BRACKETS:
            return call(name, (owner,), out)
        case Member(owner, Constant(str(name))) if name in VIEWS and owner not in (Name("properties"), Name("context")):
            whole = out.plain(value(owner, out))
            return out.either(f"{whole}.{name} != nil", Code(f"{whole}.{name}"), call(name, (owner,), out))
        case Member(owner, Constant("length")):
            if (code := value(owner, out)).kind == "text":
                return code.then("size", "number")
            return Code(f"{(plain := out.plain(code))}.length | default: {plain}.size")
        case Name() | Member() if (keys := keys_of(formula)) and not any(key in VIEWS for key in keys[2:-1]):
            return out.path(keys)
        case Member(owner, Constant(str() | int() as key)):
            return Code(out.plain(value(owner, out)) + subscript(key))
        case Member(owner, key):
            return Code(f"{out.plain(value(owner, out))}[{out.plain(value(key, out))}]")
    assert isinstance(formula, Call)
    return call(method_of(formula), formula.arguments, out)


def method_of(formula: Call) -> str:
    helper, _, name = formula.name.partition(":")
    return name if helper in HELPERS else formula.name


def call(name: str, arguments: tuple[Formula, ...], out: Writer) -> Code:
    match name, arguments:
        case "generateUUID" | "randomUUID", ():
            out.roots.uuids += 1
            place = f'append: conversation.turn | append: "-{out.roots.uuids}-" | append: forloop.index'
            return Code(f"conversation.id | {place} | uuid", "text")
        case "?", (condition, chosen, other):
            return out.either(test(condition, out), value(chosen, out), value(other, out))
        case "+", (left, right):
            return added(value(left, out), value(right, out), out)
        case "capitalize", (text,):  # Liquid's own would put the rest in lower case.
            whole = out.plain(value(text, out))
            return Code(
                f"{whole} | slice: 0 | upcase | append: {out.plain(Code(f'{whole} | slice: 1, 1000000'))}", "text"
            )
        case "getKey" | "getValue", (entry,):
            return value(Member(entry, Constant(name.removeprefix("get").lower())), out)
        case "substring", (text, start, end):
            length = out.plain(value(Call("-", (end, start)), out)) if not (known := span(start, end)) else known
            return value(text, out).then(f"slice: {out.plain(value(start, out))}, {length}", "text")
        case _, (owner,) if name in UNCHANGED:
            return value(owner, out)
        case _ if name in TESTING_METHODS or (name in TESTS and not (name == "or" and out.is_qute)):
            return out.truth(test(Call(name, arguments), out))
        case _, (owner, *rest) if (name, len(rest)) in FILTERS:
            filters, kind = FILTERS[name, len(rest)]
            return value(owner, out).then(filters.format(*(out.plain(value(each, out)) for each in rest)), kind)
    raise Untranslatable(f"the function {name}")


def span(start: Formula, end: Formula) -> str:
    match start, end:
        case Constant(int(first)), Constant(int(last)):
            return str(last - first)
    return ""


def added(left: Code, right: Code, out: Writer) -> Code:
    """Texts are joined and numbers are added. Of two values that might be either, the first decides."""
    operand = out.plain(right)
    joined, summed = left.then(f"append: {operand}", "text"), left.then(f"plus: {operand}", "number")
    if "text" in (kinds := (left.kind, right.kind)) or "number" in kinds:
        return joined if "text" in kinds else summed
    return out.either(f"""{out.plain(left.then("json | slice: 0"))} == '"'""", joined, summed)


def test(formula: Formula, out: Writer) -> str:
    """What follows `if`. Liquid reads `and` and `or` from the right, so they are never mixed."""
    match Call(method_of(formula), formula.arguments) if isinstance(formula, Call) else formula:
        case Call("not", (inner,)):
            return f"{out.truth(test(inner, out)).text} == false"
        case Call("and" | "or" as sign, (left, right)):
            return f"{out.truth(test(left, out)).text} {sign} {out.truth(test(right, out)).text}"
        case Call("==" | "!=" | "equals" as sign, (left, right)):
            return compared(value(left, out), "!=" if sign == "!=" else "==", value(right, out), out)
        case Call("equalsIgnoreCase", (left, right)):
            return test(Call("==", (Call("toLowerCase", (left,)), Call("toLowerCase", (right,)))), out)
        case Call("<" | "<=" | ">" | ">=" as sign, (left, right)):
            return f"{number(value(left, out), out)} {sign} {number(value(right, out), out)}"
        case Call("contains" | "containsKey", (whole, part)) | Call("in", (part, whole)):
            return f"{out.plain(value(whole, out))} contains {out.plain(value(part, out))}"
        case Call("startsWith", (text, start)):
            return test(Call("==", (Call("indexOf", (text, start)), Constant(0))), out)
        case Call("endsWith", (text, end)):
            size = out.plain(value(end, out).then("size"))
            tail = value(text, out).then(f"slice: {out.plain(Code(size).then('times: -1'))}, {size}", "text")
            return compared(tail, "==", value(end, out), out)
        case Call("isEmpty", (owner,)):
            return f"{out.plain(value(owner, out).then('size'))} == 0"
        case Call(name) if name in TESTS or name in TESTING_METHODS:
            raise Untranslatable(f"the function {name}")
    if (code := value(formula, out)).kind == "truth":
        return code.text
    plain, untrue = out.plain(code), ["0", "empty"] if out.is_qute else ["0", '"false"', '"no"', '"off"']
    return " and ".join([plain, *(f"{plain} != {each}" for each in untrue)])


def number(code: Code, out: Writer) -> str:
    return out.plain(code if code.kind == "number" else code.then("plus: 0"))


def compared(left: Code, sign: str, right: Code, out: Writer) -> str:
    """A property is often the text "3" or "true" where a number or a truth is meant."""
    if left.kind != right.kind and "nil" not in (left.text, right.text):
        left, right = (each if each.kind == "text" else each.then('append: ""') for each in (left, right))
    return f"{out.plain(left)} {sign} {out.plain(right)}"
