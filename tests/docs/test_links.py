import re

import pytest

from tests.docs.pages import PAGES, ROOT, anchors, inline

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def links(page):
    """The file and anchor of each link and image that stays within the project."""
    targets = [each.attrs.get("href") or each.attrs.get("src") for each in inline(page)]
    targets += re.findall(r'^<img src="(.*?)"', page.read_text(), re.MULTILINE)
    parts = [target.partition("#") for target in targets if target and "://" not in target]
    return [((page.parent / name).resolve() if name else page, anchor) for name, _, anchor in parts]


@every_page
def test_links_lead_somewhere(page):
    assert [(to.name, at) for to, at in links(page) if not to.exists() or (at and at not in anchors(to))] == []


@every_page
def test_source_paths_exist(page):
    named = [each.content for each in inline(page) if each.type == "code_inline"]
    paths = [each for each in named if re.fullmatch(r"(agentplatform|builder|runtime|tests|benchmarks)/\S*", each)]
    assert [each for each in paths if not (ROOT / each).exists()] == []


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert set(others) <= {to for to, _ in links(readme)}
