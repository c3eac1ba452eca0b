def test_a_link_opens_the_managed_endpoint_in_the_docs(page, server):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{server}/api/docs/#/managed/managed_message")
    page.locator("#operations-managed-managed_message").get_by_text("Idempotency-Key").wait_for()
    assert all(url.startswith(server) for url in requested)


def test_a_member_can_try_a_request_without_a_key(page, server, sign_in, member):
    sign_in(member)
    page.goto(f"{server}/api/docs/#/agents/agents_create")
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response(f"{server}/api/v1/agents/") as sent:
        page.get_by_role("button", name="Execute").click()
    assert sent.value.status == 201
    assert page.locator(".errors-wrapper").count() == 0  # Where references that cannot be followed are listed.
