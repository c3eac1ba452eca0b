from playwright.sync_api import expect

from tests.support.main_job import make_an_agent


def test_from_the_sign_in_link_to_an_answer_that_used_the_calculator(page, installation, model):
    installation.serve()
    chat = make_an_agent(page, installation.sign_in_link, model.url, model.KEY, "scripted")
    expect(chat.log).to_contain_text("Hello! Give me a sum.")
    chat.say('[[call calculator {"expression": "1234*567"}]] [[results]]')
    expect(chat.replies.last).to_contain_text("699678")
    assert model.KEY.encode() not in b"".join(path.read_bytes() for path in installation.home.glob("db.sqlite3*"))
