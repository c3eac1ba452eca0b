import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from builder import links
from tests.support.chat_page import call
from tests.support.servers import eventually, free_port
from tests.support.widget import SECRET, WidgetFrame, identity, site  # noqa: F401

LOGO = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP4z8DwHwAFAAH/q842iQAAAABJRU5ErkJggg=="  # noqa: E501
LOOK = {
    "title": "Hilfe",
    "color": "#0f766e",
    "logo": LOGO,
    "language": "de",
    "privacy_notice": "Wir speichern diesen Chat. [Mehr](https://shop.example/privacy)",
    "starters": ["Wo ist mein Paket?", "Wie sende ich etwas zurück?"],
    "words": {"open_chat": "Chat öffnen", "placeholder": "Nachricht an {name}", "tool_done": "Benutzt:"},
    "tool_names": {"calculator": "Rechner"},
}


def test_a_visitor_of_another_site_chats_without_cookies(page, server, site, deploy, connection, api):  # noqa: F811
    site.tag = links.widget_tag(deploy(access="public", tools=["calculator"], widget=LOOK | {"origins": site.url}))
    loaded = []
    page.on("requestfinished", lambda request: request.url.startswith(server) and loaded.append(request))
    page.goto(site.url, wait_until="networkidle")
    assert [each.sizes()["responseBodySize"] < 20_000 for each in loaded] == [True]
    launcher = page.get_by_role("button", name="Chat öffnen")
    expect(launcher).to_have_css("background-color", "rgb(15, 118, 110)")

    chat = WidgetFrame(page).open("Chat öffnen")
    expect(chat.field).to_have_attribute("placeholder", "Nachricht an Hilfe")
    expect(chat.field).to_be_focused()
    expect(chat.frame.get_by_role("link", name="Mehr")).to_be_visible()
    chat.frame.get_by_role("button", name="Wo ist mein Paket?").click()
    chat.frame.get_by_role("button", name="Good answer").wait_for()
    chat.send(call("calculator", expression="6*7"))
    expect(chat.replies.last).to_contain_text("Benutzt: Rechner")

    page.goto(f"{site.url}/cart")
    expect(chat.log).to_contain_text("Wo ist mein Paket?")
    page.set_viewport_size({"width": 390, "height": 700})
    assert page.locator("iframe").bounding_box() == {"x": 0, "y": 0, "width": 390, "height": 700}
    chat.frame.get_by_role("button", name="Close chat").click()
    expect(launcher).to_be_focused()
    [conversation] = api.get("/conversations/").json()["results"]
    api.post(f"/conversations/{conversation['id']}/staff-messages/", json={"text": "Noch da?"})
    expect(page.get_by_role("button", name="New message")).to_be_visible(timeout=20_000)
    assert page.context.cookies() == []

    with page.expect_console_message(lambda message: "not allowed on" in message.text):
        page.goto(site.url.replace("localhost", "127.0.0.1"))
    expect(page.get_by_role("button")).to_have_count(0)


@contextmanager
def nginx(folder, port, upstream):
    """With the lines that the manual gives."""
    if not (program := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not installed")
    manual = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    location = re.search(r"```nginx\n(.*?)```", manual, re.S)[1].replace(":8000", f":{upstream}")
    paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    http = f"access_log off; gzip on; gzip_types *; {paths} server {{ listen 127.0.0.1:{port}; {location} }}"
    (folder / "nginx.conf").write_text(f"daemon off; master_process off; pid pid; events {{}} http {{ {http} }}")
    process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
    try:
        eventually((folder / "pid").exists)
        yield
    finally:
        process.terminate()
        process.wait()


def test_everything_works_behind_nginx_under_a_path_prefix(page, site, installation, model, tmp_path):  # noqa: F811
    port, upstream = free_port(), free_port()
    public = installation.env["AGENTPLATFORM_URL"] = f"http://127.0.0.1:{port}/agents"
    widget = f"widget: {{origins: '{site.url}', identity_secret: site}}"
    (tmp_path / "support.yaml").write_text(f"name: Support\ntools: [request_human]\n{widget}")
    astray = []
    page.on("response", lambda got: got.status >= 400 and astray.append(got.url))
    with nginx(tmp_path, port, upstream):
        connection = ["main", "--provider=openai-compatible", f"--base-url={model.url}", "--model=scripted"]
        installation.run("connection", "set", *connection, stdin=model.KEY)
        installation.run("secret", "set", "site", stdin=SECRET)
        installation.run("apply", tmp_path / "support.yaml")
        installation.serve(port=upstream)
        assert httpx.get(f"{public}/healthz", trust_env=False).is_success

        page.goto(installation.sign_in_link)
        page.goto(f"{public}/admin/builder/agent/")
        page.get_by_role("link", name="Support", exact=True).click()
        tag = page.get_by_text("<script src=").inner_text()
        site.tag = tag.replace(" async", f' data-identity="{identity("ann")}" async')

        visit = page.context.new_page()
        visit.on("response", lambda got: got.status >= 400 and astray.append(got.url))
        visit.goto(site.url)
        chat = WidgetFrame(visit).open()
        chat.send("[[words 2000]] [[delay 100]]")  # Minutes in all, so only a stream shows anything in time.
        expect(chat.replies.last).to_contain_text(re.compile(r"\w+ \w+"), timeout=20_000)
        chat.frame.get_by_role("button", name="Stop").click()
        chat.send(call("request_human", reason="Help"))
        chat.frame.get_by_text("Waiting for a person").wait_for()

        page.goto(f"{public}/admin/inbox/")
        expect(page.get_by_role("heading", name="ann (your site) with Support")).to_be_visible()
        page.get_by_role("link", name="Answer").click()
        page.get_by_label("Your reply").fill("Here I am.")
        page.keyboard.press("Enter")
        expect(chat.log).to_contain_text("Here I am.", timeout=20_000)

        visit.evaluate("token => agentplatform.identify(token)", identity("bob"))
        expect(chat.log).to_contain_text("How can I help?", timeout=20_000)
        page.goto(f"{public}/chat/support/")
        page.get_by_text("How can I help?").wait_for()
        assert not astray
        visit.evaluate("agentplatform.identify(null)")
        expect(chat.frame.get_by_role("alert")).to_contain_text("could not tell who you are")
