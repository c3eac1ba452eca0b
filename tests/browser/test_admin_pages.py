from django.urls import reverse
from playwright.sync_api import expect

from agentplatform.urls import site
from builder.models import AuditEntry

WIDEST = "Math.max(...[...document.querySelectorAll('html, #result_list')].map((each) => each.scrollWidth))"


def test_every_list_and_empty_form_runs_its_scripts_and_fits_a_phone(page, server, sign_in, owner, connection, deploy):
    deploy()
    sign_in(owner)
    page.set_viewport_size({"width": 390, "height": 800})
    for kind in site._registry:
        for view in ["changelist"] if kind is AuditEntry else ["changelist", "add"]:
            url = reverse(f"admin:{kind._meta.app_label}_{kind._meta.model_name}_{view}")
            assert page.goto(server + url).status in (200, 403), url
            assert page.evaluate(WIDEST) <= 390, url


def test_a_connection_asks_only_for_its_providers_settings(page, server, sign_in, member):
    sign_in(member)
    page.goto(f"{server}/admin/builder/connection/add/")
    location = page.locator("[name$=_location]")
    expect(location).to_be_hidden()
    page.get_by_label("Provider").select_option("gemini-vertex")
    expect(location).to_be_visible()
