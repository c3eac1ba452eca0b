"""Admin pages as a browser without scripts reads and submits them."""

import re
from html.parser import HTMLParser

from agentplatform.flows import InputField, StandardAgent, flowagent


@flowagent
class Appointment(StandardAgent):
    day = InputField("On which day?")


RULES_AGENT = {
    "name": "Greeter",
    "packages": [
        {
            "name": "Main",
            "steps": [
                {
                    "type": "parser",
                    "words": [{"text": "hello", "expressions": "greeting(hello)"}],
                    "built_in": ["time"],
                },
                {
                    "type": "rules",
                    "groups": [
                        {
                            "rules": [
                                {
                                    "name": "Greet",
                                    "conditions": [{"type": "inputmatcher", "expressions": "greeting(*)"}],
                                    "actions": ["greet"],
                                }
                            ]
                        }
                    ],
                },
                {
                    "type": "properties",
                    "set": [
                        {"actions": ["greet"], "name": "basket", "value": {"items": [1, True, None, "2"], "sum": 1.0}},
                        {"actions": ["greet"], "name": "nothing", "value": ""},
                    ],
                },
                {
                    "type": "http",
                    "calls": [
                        {
                            "name": "order",
                            "actions": ["look_up"],
                            "url": "http://127.0.0.1:9/orders/{id}",
                            "arguments": {"id": "{{ properties.order }}", "limit": 1.0},
                            "headers": {"Authorization": {"text": "Bearer ", "secret": "shop"}},
                        }
                    ],
                },
                {"type": "flow", "flow": "Appointment", "actions": ["book"], "model": {}},
                {
                    "type": "llm",
                    "prompt": "\n  Be brief.\r\nBe <kind>. \n",
                    "description": "two\nlines",
                    "actions": ["a,b", "c"],
                    "tools": ["datetime", "calculator"],
                    "model": {"connection": "main", "temperature": 0},
                },
                {
                    "type": "output",
                    "outputs": [
                        {
                            "action": "CONVERSATION_START",
                            "messages": [[" Hi!\r\n", "Hey!"]],
                            "quick_replies": ["hello"],
                        },
                        {"action": "greet", "messages": ["Hello {{ properties.name }}"], "ask": "name"},
                    ],
                },
            ],
        }
    ],
}


class Fields(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.values, self.select, self.textarea = {}, None, None
        self.feed(re.sub(r"\r\n?", "\n", html))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        name = attributes.get("name")
        if tag == "input" and name and "disabled" not in attributes:
            if attributes.get("type") not in ("checkbox", "radio"):
                self.values.setdefault(name, []).append((attributes.get("value") or "").replace("\n", ""))
            elif "checked" in attributes:
                self.values.setdefault(name, []).append(attributes.get("value", "on"))
        elif tag == "select":
            self.select = name
        elif tag == "option" and ("selected" in attributes or self.select not in self.values):
            self.values[self.select] = [attributes["value"]]
        elif tag == "textarea":
            self.textarea = name

    def handle_data(self, text):
        if self.textarea:
            self.values[self.textarea], self.textarea = [text.removeprefix("\n").replace("\n", "\r\n")], None


def submit(client, url, **changes):
    """Open the page, change some fields, send its form and follow where that leads."""
    page = client.get(url)
    assert page.status_code == 200
    return client.post(url, Fields(page.text).values | changes, follow=True)


def errors_of(response):
    return response.context["adminform"].form.errors


def news_of(response):
    return " ".join(str(message) for message in response.context["messages"])
