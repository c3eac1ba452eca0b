"""The smallest format that can be registered: {"toy": NAME, "key": …, "prompt": …}."""


def recognises(source):
    return isinstance(source, dict) and "toy" in source


def convert(source, notes):
    notes.warn(f"The prompt is {source.get('prompt')}.")
    http = {"url": "https://shop.example/", "headers": {"X-Key": {"secret": notes.secret("Shop key", source["key"])}}}
    return {
        "name": source["toy"],
        "prompt": source.get("prompt", ""),
        "model": notes.model("claude", ["anthropic"]),
        "tools": [{"name": "look", "description": "Look.", "http": http}],
    }
