from tests.support.chat_page import call

ASK = f"A person, please. {call('request_human', reason='Wants a refund')}"


def act(api, chat, action, headers=None, **body):
    """Do something as staff."""
    return api.post(f"{chat.path}/{action}/", json=body, headers=headers)


def updates(chat, **query):
    response = chat.api.get(f"{chat.path}/updates/", params=query)
    assert response.status_code == 200, response.text
    return response.json()
