from playwright.sync_api import expect

from tests.support.chat_page import ChatPage
from tests.support.knowledge import indexed_base
from tests.support.servers import serving
from tests.teams.cast import Cast, use

ANSWER = 'Article 1 states: "This is article 1."'


def test_an_answer_from_a_knowledge_base_shows_its_one_source(page, server, sign_in, member, operator, deploy):
    with serving(cast := Cast(), lifespan="off") as url:
        cast.connect(operator, url)
        indexed_base(operator, "articles", {f"Article {at}": f"This is article {at}." for at in (1, 2, 3)})
        knowledge = [{"base": "articles", "k": 1}]
        deploy(intro="How can I help you today?", prompt="main Use [@tool:rag_search](#mention).", knowledge=knowledge)
        cast.script(("main", use("rag_search", query="article 1")), ("main", ANSWER))
        sign_in(member)
        chat = ChatPage(page, server, "support")
        chat.say("Tell me about article 1")
        expect(chat.replies.last).to_contain_text(ANSWER)
        expect(chat.log.locator(".sources li")).to_contain_text(["Article 1"])
        expect(chat.log.locator(".sources li")).to_have_count(1)
