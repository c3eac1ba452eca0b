from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from builder.admin.display import url_of
from tests.support.chat_page import ChatPage, call

REFUND = {"name": "refund", "mock": "ok", "approval": "staff"}


def test_the_pages_of_a_support_team_have_no_serious_finding(page, server, sign_in, member, connection, deploy):
    def check():
        found = Axe().run(page).response["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert not [(each["id"], node["html"]) for each in serious for node in each["nodes"]], page.url

    agent = deploy(tools=[REFUND])
    sign_in(member)
    chat = ChatPage(page, server, "support")
    chat.send(call("refund"))
    expect(page.get_by_text("Waiting for approval by staff").first).to_be_visible()
    check()
    for path, scheme in [(url_of(agent), "light"), ("/admin/builder/agent/", "dark"), ("/admin/inbox/", "dark")]:
        page.emulate_media(color_scheme=scheme)
        page.goto(server + path)
        check()
