"""Short ways to write an EDDI export."""

import io
import json
import zipfile


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return buffer.getvalue()


def files_of(*steps, v6=False, **more):
    """One workflow. A step is its type, or its type with its resource; a parser's is made by `parser`."""
    files, listed = {}, []

    def link(kind, resource):
        files[f"f1/1/r{len(files)}.{kind}.json"] = resource
        return {"uri": f"eddi://ai.labs.{kind}/{kind}store/{kind}s/r{len(files) - 1}?version=1"}

    for kind, resource in ((step, None) if isinstance(step, str) else step for step in steps):
        listed.append({"type": f"eddi://ai.labs.{kind}"})
        if kind == "parser" and resource:
            dictionaries, extensions = resource
            regular = [extension("regular", **link("regulardictionary", each)) for each in dictionaries]
            listed[-1]["extensions"] = extensions | {"dictionaries": extensions.get("dictionaries", []) + regular}
        elif resource:
            listed[-1]["config"] = link(kind, resource)
    agent, flow, key = ("agent", "workflow", "workflowSteps") if v6 else ("bot", "package", "packageExtensions")
    return files | {
        f"a1.{agent}.json": {f"{flow}s": [f"eddi://ai.labs.{flow}/{flow}store/{flow}s/f1?version=1"]} | more,
        "a1.descriptor.json": {"name": "Support"},
        f"f1/1/f1.{flow}.json": {key: listed},
    }


def export(*steps, **options):
    return zipped(files_of(*steps, **options))


def extension(name, **config):
    return {"type": f"eddi://ai.labs.parser.some.{name}", "config": config}


def parser(*dictionaries, **extensions):
    return "parser", (dictionaries, extensions)


def words(lang=None, **meanings):
    return {"lang": lang, "words": [{"word": word, "expressions": each} for word, each in meanings.items()]}


def condition(kind, *children, **configs):
    return {"type": kind, "configs": configs, "conditions": list(children)}


def says(expressions):
    return condition("inputmatcher", expressions=expressions)


def rule(name, *conditions, actions=None):
    return {"name": name, "actions": actions or [name], "conditions": list(conditions)}


def rules(*members):
    return "behavior", {"behaviorGroups": [{"executionStrategy": "executeAll", "behaviorRules": list(members)}]}


def output(action, *items, **keys):
    items = [{"type": "text", "text": item} if isinstance(item, str) else item for item in items]
    return {"action": action, "outputs": [{"valueAlternatives": [item]} for item in items], **keys}


def outputs(*members, **keys):
    return "output", {"outputSet": list(members), **keys}


def properties(*instructions, actions=("heard",)):
    return "property", {"setOnActions": [{"actions": list(actions), "setProperties": list(instructions)}]}


def call(name="ask", actions=("heard",), keys=None, **request):
    saved = {"saveResponse": True, "responseObjectName": name}
    return {"name": name, "actions": list(actions), "request": request} | saved | (keys or {})


def calls(server, *members):
    return "httpcalls", {"targetServerUrl": server, "httpCalls": list(members)}


def task(keys=None, **parameters):
    own = {"id": "chat", "type": "openai", "actions": ["heard"], "parameters": {"addToOutput": "true"} | parameters}
    return "langchain", {"tasks": [own | (keys or {})]}


HEARD = rules(rule("heard", says("*")))
