from pathlib import Path
from unittest.mock import patch

import pytest
from allauth.mfa.models import Authenticator
from django.contrib.auth.models import User

from builder.flows import FLOWS
from builder.models import ApiKey, Connection
from runtime.knowledge.models import KnowledgeBase
from tests.docs.pages import PAGES, blocks
from tests.docs.reader import Reader
from tests.importers.eddi import exports
from tests.own_tools.conftest import own_registry, secret, shop  # noqa: F401


@pytest.fixture
def reader(api, server, key, operator, connection, model, shop, secret, own_registry, monkeypatch, tmp_path):  # noqa: F811
    """With all that the pages take for granted."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("URL", server)
    monkeypatch.setenv("KEY", key)
    monkeypatch.setenv("SITE_SECRET", "0123456789abcdef" * 2)
    monkeypatch.setenv("OWNER_KEY", ApiKey(workspace_id=operator.workspace_id, role="owner").issue())
    Connection.objects.create(
        workspace_id=operator.workspace_id, name="spare", provider="openai-compatible", base_url=model.url
    )
    KnowledgeBase.objects.create(workspace_id=operator.workspace_id, name="handbook")
    Authenticator.objects.create(user=User.objects.create_user("ada", password="x"), type="totp", data={})
    Path("handbook.md").write_text("A refund takes five days.")
    Path("weather-bot.zip").write_bytes(exports.export(exports.rules(exports.rule("any"))))
    answers = {"/parcels/7": {"city": "Oslo"}, "/faq": (200, {"Content-Type": "text/html"}, b"<p>We open at nine.")}
    shop.answer = lambda request: answers.get(request.path, (404, {}, b""))
    reader = Reader(api, shop, monkeypatch)
    reader.apply("name: Support")
    with patch.dict(FLOWS):
        yield reader


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_a_page_can_be_followed(reader, page):
    for kind, text in blocks(page):
        try:
            reader.follow(kind, text)
        except (Exception, SystemExit) as error:
            raise AssertionError(f"This block of {page.name} failed:\n{text}") from error


def test_a_wrong_or_unchecked_example_is_noticed(reader):
    for kind, text, cause in [
        ("ruby", "puts 1", "Nothing checks a block"),
        ("sh", "echo 1 | frobnicate", "Nothing checks the program"),
        ("sh", "X=1 agentplatform serve --prot 1", "unrecognized arguments"),
        ("sh", "export KEY=$(agentplatform key create --agent nobody)", "nobody"),
        ("sh", "curl $URL/api/v1/agents/", "not_authenticated"),
        ("yaml", "name: Support\npromt: Hi", "unknown key"),
        ("python", "def test_sum(): assert 1 + 1 == 3, 'two'", "two"),
        ("text", "User: Hi\nAgent: Ho\n", "^$"),
    ]:
        with pytest.raises(BaseException, match=cause):
            reader.follow(kind, text)
