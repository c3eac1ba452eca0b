import pytest
from playwright.sync_api import expect

from runtime.knowledge import indexing
from runtime.knowledge.admin.contents import url_of
from tests.support.knowledge import indexed_base

HOSTILE = "<img src=x onerror=alert(1)>"


def drop(page, *paths):
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    browser, box = page.context.new_cdp_session(page), page.locator("#upload").bounding_box()
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, "x": box["x"] + 20, "y": box["y"] + 20, "data": data})


@pytest.fixture
def base(page, server, sign_in, member, operator):
    base = indexed_base(operator, "handbook", {})
    sign_in(member)
    page.goto(server + url_of(base))
    return base


def test_dropped_files_are_indexed_shown_and_found(page, base, tmp_path):
    (tmp_path / "docs/old").mkdir(parents=True)
    (tmp_path / "docs/old/hours.txt").write_text(f"We open at nine. {HOSTILE}")
    (tmp_path / f"{HOSTILE}.txt").touch()
    drop(page, tmp_path / "docs", tmp_path / f"{HOSTILE}.txt")
    listed = page.get_by_role("region", name="Documents", exact=True).get_by_role("listitem")
    expect(listed).to_contain_text(["Queued", "Queued"], timeout=20_000)
    indexing.finish(base)
    expect(listed).to_contain_text(["It has no text.", "Ready"], timeout=20_000)
    expect(listed.first).to_contain_text(HOSTILE)

    page.get_by_label("Question").fill("When do you open?")
    page.get_by_role("button", name="Search", exact=True).click()
    expect(page.get_by_role("article")).to_contain_text(f"We open at nine. {HOSTILE}")
    page.get_by_role("article").get_by_role("link", name="docs/old/hours.txt").click()
    expect(page.get_by_role("article")).to_contain_text("Passage 1")


def test_a_folder_and_a_pasted_text_are_added_and_one_is_deleted(page, base, tmp_path):
    (tmp_path / "docs/old").mkdir(parents=True)
    for name in ("a.md", "old/a.md", "photo.png"):
        (tmp_path / "docs" / name).write_text("Text")
    page.get_by_label("Choose a folder").set_input_files(tmp_path / "docs")
    expect(page.locator("#upload").get_by_role("status")).to_contain_text("2 added", timeout=20_000)
    page.get_by_text("Paste text").click()
    page.get_by_label("Title", exact=True).fill("Hours")
    page.get_by_role("textbox", name="Text").fill("We open at nine.")
    page.get_by_role("button", name="Add text").click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete docs/a.md").click()
    expect(page.get_by_text("was deleted")).to_be_visible(timeout=20_000)
    assert {each.title for each in base.documents.all()} == {"docs/old/a.md", "Hours"}
