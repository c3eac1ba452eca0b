"""Short ways to write the steps of an agent file."""


def rule(name, *conditions, actions=None):
    """It triggers the action of its own name, unless others are given."""
    return {"name": name, "conditions": list(conditions), "actions": actions or [name]}


def rules(*members, **keys):
    return {"type": "rules", "groups": [{"execution_strategy": "executeAll", "rules": list(members)}], **keys}


def says(expressions, occurrence="currentStep"):
    return {"type": "inputmatcher", "expressions": expressions, "occurrence": occurrence}


def parser(words=None, patterns=None, **keys):
    return {
        "type": "parser",
        "words": [{"text": text, "expressions": meaning} for text, meaning in (words or {}).items()],
        "patterns": [{"pattern": text, "expressions": meaning} for text, meaning in (patterns or {}).items()],
        **keys,
    }


def output(action, *messages, **keys):
    return {"action": action, "messages": list(messages), **keys}


def outputs(*members):
    return {"type": "output", "outputs": list(members)}


def assign(name, actions="heard", **keys):
    return {"name": name, "actions": [actions], **keys}


def properties(*members):
    return {"type": "properties", "set": list(members)}


START = "CONVERSATION_START"
HEARD = rules(rule("heard", says("*")))
