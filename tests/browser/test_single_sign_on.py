import re

import pytest
from playwright.sync_api import expect

from tests.accounts.people import code_for
from tests.support.identity import identity_provider, variables
from tests.support.servers import free_port, serving


@pytest.fixture
def admin_url(installation):
    """A real installation under a path prefix, set up for a provider by its environment alone."""
    with serving(identity_provider()) as issuer:
        port = free_port()
        installation.env |= variables(issuer) | {"AGENTPLATFORM_URL": f"http://127.0.0.1:{port}/agents"}
        installation.serve(port=port)
        yield f"{installation.url}/agents/admin/"


def test_somebody_joins_through_the_provider_and_signs_in_again_with_a_second_factor(installation, admin_url, page):
    def press(name):
        page.get_by_role("button", name=name).click()

    def pass_provider():
        press("Continue with Acme ID")
        page.get_by_label("Name").fill("ada")
        press("Allow")

    page.goto(admin_url)
    pass_provider()
    expect(page.get_by_role("alert")).to_contain_text("ask an owner for an invitation")

    page.goto(installation.run("user", "invite", "--role", "operator").stdout.strip())
    pass_provider()
    expect(page).to_have_url(admin_url)
    expect(page.get_by_role("link", name="Inbox")).to_be_visible()
    expect(page.get_by_role("link", name="Members")).to_have_count(0)

    page.goto(f"{admin_url}account/")
    page.get_by_role("link", name="Turn on").click()
    secret = page.locator(".ap-copy code").inner_text()
    page.get_by_label("Authenticator code").fill(code_for(secret))
    press("Turn on")
    recovery_code = re.search(r"\d{8}", page.locator(".ap-copy code").inner_text())[0]

    page.context.clear_cookies()
    page.goto(f"{admin_url}inbox/")
    pass_provider()
    page.get_by_label("Code").fill(recovery_code)
    press("Sign in")
    expect(page).to_have_url(f"{admin_url}inbox/")
