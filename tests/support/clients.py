import json

import httpx


class Api(httpx.Client):
    """The HTTP API as a program uses it."""

    def __init__(self, url, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=f"{url}/api/v1", headers=headers, timeout=60, trust_env=False, verify=False)

    def start(self, slug, **body):
        response = self.post(f"/agents/{slug}/conversations/", json=body)
        assert response.status_code == 201, response.text
        return Chat(self, response.json())


class Chat:
    def __init__(self, api, conversation):
        self.api, self.id, self.opening = api, conversation["id"], conversation["opening"]
        self.path = f"/conversations/{self.id}"

    def send(self, text, headers=None, **body):
        return self.api.post(f"{self.path}/messages/", json={"text": text, **body}, headers=headers)

    def say(self, *texts, **body):
        """Send each text, and return the last turn. All must complete."""
        for text in texts:
            response = self.send(text, **body)
            assert response.status_code == 200, response.text
        return response.json()

    def stream(self, text, **body):
        with self.api.stream("POST", f"{self.path}/messages/", json={"text": text, "stream": True, **body}) as response:
            yield from events_of(response)

    def turns(self):
        return self.api.get(f"{self.path}/turns/").json()["results"]

    @property
    def properties(self):
        return self.api.get(f"{self.path}/").json()["properties"]


def events_of(response):
    assert response.status_code == 200, response.read()
    for line in response.iter_lines():
        if line.startswith("data:"):
            yield json.loads(line[5:])
