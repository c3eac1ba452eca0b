"""Times every route in the URL table, in this process. What a request to Django changes is undone."""

import collections
import copy
import re
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from typing import Any

from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.backends.signals import connection_created
from django.test import Client
from django.utils import timezone
from selectolax.lexbor import LexborHTMLParser

from agentplatform.asgi import application, warm_up
from benchmarks import harness
from benchmarks.breadth.fill import PASSWORD
from builder.models import STEP_MODELS, Agent, ApiKey, ToolService
from runtime.channels import http
from runtime.knowledge.models import KnowledgeBase
from runtime.models import Approval, Recipient
from tests.accounts.routes import NOBODY, Route, first, routes
from tests.admin.pages import Fields
from tests.support.clients import Api
from tests.support.servers import serving

ROUNDS, ENOUGH_MS = 3, 3_000
LIST, API = "/admin/runtime/conversation/", "/api/v1/conversations/"
QUERIES = {
    "/admin/": ["period=90d", "period=90d&agent=desk"],
    "/admin/search/": ["s=agent"],
    "/admin/builder/agent/": ["q=agent+7"],
    "/admin/builder/auditentry/": ["q=aardvark"],
    LIST: [
        f"until={timezone.now() - timedelta(days=80):%F}", "agent=desk", "agent=agent-2", "failed=true", "rating=down",
        "agent=desk&version=1", "failed=true&rating=down&channel=key&version=1", "q=aardvark", "q=the",
        "q=refund+order", "q=%22your+order%22", "q=order&agent=agent-2&failed=true",
    ],
    API: ["agent=desk", "user=customer-42", "q=aardvark", "q=the"],
}  # fmt: skip
"""Timed besides the plain address."""
TYPED = dict.fromkeys(["name", "slug", "username", "value", "text", "answer"], "new") | {
    **dict.fromkeys(["password", "password1", "password2", "old_password", "new_password1", "new_password2"], PASSWORD),
    "environment": "production",
}
"""What goes into the empty fields of a form."""
BODIES = {
    r"/api/v1/apply/": harness.AGENT | {"name": "New"},
    r"/api/v1/(agents|knowledge-bases|api-keys|invitations)/": {"name": "new"},
    r"/api/v1/deployments/": {"agent": "desk"},
    r"/api/v1/intents/": {"name": "new", "agent": "desk"},
    r"/api/v1/secrets/.*": {"name": "new", "value": "new"},
    r"/api/v1/(packages|parsers|.*-sets)/": {"name": "new"},
    r"/api/v1/langchain-tasks/": {"prompt": "Help."},
    r"/api/v1/flows/": {"flow": "Appointment"},
    r"/api/v1/tool-services/": {"name": "gdelt"},
    r"/api/v1/feedback/<pk>/": {"handled": True},
    r".*/staff-messages/": {"text": "Hello"},
    r".*/right-answer/": {"answer": "Hello"},
    r".*/<number>/feedback/": {"rating": "up"},
    r".*/resolve/": {"happened": True},
    r".*/try/": {"arguments": {"expression": "1 + 1"}},
    r".*/search/": {"query": "refund order"},
    r".*/documents/": {"title": "New", "text": "Hello"},
}
"""What is sent to the API, where that is not what GET gave."""
OWN_FORM = 'form[method=post]:is(:not([action]), [action=""]):not(#changelist-form)'
queries = 0


def count(execute: Callable[..., Any], *arguments: Any) -> Any:
    global queries
    queries += 1
    return execute(*arguments)


def measure(request: Callable[[], Any], is_success: Callable[[Any], bool]) -> dict[str, float] | str:
    """The medians, or why there are none. The first round loads what the others find ready."""
    rounds = []
    while len(rounds) < ROUNDS and sum(cpu for cpu, *_ in rounds) < ENOUGH_MS:
        before = (time.process_time(), time.perf_counter(), queries)
        if not is_success(response := request()):
            if rounds:
                break  # It can be done only once.
            return "the form came back" if response.status_code == 200 else f"status {response.status_code}"
        rounds.append(
            (1000 * (time.process_time() - before[0]), 1000 * (time.perf_counter() - before[1]), queries - before[2])
        )
    return dict(zip(("cpu", "wall", "queries"), map(statistics.median_low, zip(*rounds, strict=True)), strict=True))


def subjects() -> dict[str, Any]:
    """One row of each model, by its name: the desk's own where it has one, and else the newest."""
    desk = Agent.objects.get(slug="desk")
    scoped = [kind for kind in apps.get_models() if hasattr(kind._default_manager, "within")]
    rows = {
        kind._meta.model_name: kind._default_manager.within(desk.workspace_id).order_by("pk").last() for kind in scoped
    }
    rows |= {
        kind._meta.model_name: kind.objects.get(package__agent=desk, type=name) for name, kind in STEP_MODELS.items()
    }
    approval = Approval.objects.filter(status="pending").first()
    return {name: row for name, row in rows.items() if row} | {
        "agent": desk, "package": desk.packages.get(), "version": desk.versions.first(),
        "deployment": desk.deployments.first(),
        "knowledgebase": KnowledgeBase.objects.get(name="handbook"), "approval": approval,
        "conversation": approval.conversation, "workspace": desk.workspace, "user": User.objects.last(),
    }  # fmt: skip


def undone(client: Client, method: str, address: str, *body: Any, is_read: bool = True) -> Any:
    client.cookies = copy.deepcopy(cookies := client.cookies)
    if re.search("/(evaluate|try)/", address):  # These wait for another thread's transaction.
        return getattr(client, method.lower())(address.replace("desk/evaluate", "bench/evaluate"), *body)
    with transaction.atomic():
        response = getattr(client, method.lower())(address, *body)
        if response.streaming and is_read:
            with warnings.catch_warnings(action="ignore"):  # Django would rather be read asynchronously.
                collections.deque(response, maxlen=0)
        transaction.set_rollback(True)
    client.cookies = cookies
    return response


def requests_to(route: Route, rows: dict[str, Any], client: Client) -> Iterator[tuple[str, Callable[[], Any]]]:
    """A form, or a row of the API, is sent back as it came."""
    address = route.address(rows).replace("/0/", "/1/")
    if address.endswith("/add/?"):
        address += f"package={rows['package'].pk}&agent={rows['agent'].pk}"
    ask = partial(undone, client)
    page = ask("GET", address, is_read=False) if "GET" in route.methods else None
    if page and page.status_code != 405:
        yield f"GET {route.pattern}", partial(ask, "GET", address)
    for query in QUERIES.get(route.pattern, []):
        yield f"GET {route.pattern}?{query}", partial(ask, "GET", address + query)
    if hasattr(route.view, "cls"):
        for method in (method for method in route.methods if method != "GET"):
            shown = page.json() if page and page.status_code == 200 and method != "DELETE" else {}
            shown = shown["results"][0] | {"name": "new"} if "results" in shown else shown
            body = first(BODIES, route.pattern) or shown
            yield f"{method} {route.pattern}", partial(ask, method, address, body, "application/json")
    elif page.status_code == 405:
        yield f"POST {route.pattern}", partial(ask, "POST", address, {"environment": "production", "role": "viewer"})
    elif form := form_in(page):
        yield f"POST {route.pattern}", partial(ask, "POST", address, form)


def form_in(page: Any) -> dict[str, Any] | None:
    """The fields of the page's form, if it has one that is sent to the page itself."""
    if page.status_code != 200 or page.streaming or not LexborHTMLParser(page.text).css_first(OWN_FORM):
        return None
    return {name: [TYPED.get(name, "")] if value == [""] else value for name, value in Fields(page.text).values.items()}


def succeeded(response: Any) -> bool:
    """A form that comes back with errors has not. A 409 counts, since finding the conflict is the work."""
    is_form = response.request["REQUEST_METHOD"] == "POST" and "html" in response.get("Content-Type", "")
    return (response.status_code < 400 or response.status_code == 409) and not (
        is_form and b"errornote" in response.content
    )


def django_routes(rows: dict[str, Any], only: str) -> Iterator[tuple[str, Any]]:
    client = Client(raise_request_exception=False, HTTP_HOST="localhost")
    client.force_login(User.objects.get(username="owner"))
    for route in {route.pattern: route for route in routes()}.values():
        if route.role_for("GET") != NOBODY and re.search(only, route.pattern):
            for name, request in requests_to(route, rows, client):
                yield name, measure(request, succeeded)


def turn_routes(rows: dict[str, Any], only: str) -> Iterator[tuple[str, Any]]:
    """These bypass Django and commit on a thread of their own, so they need a server. The client's CPU counts too."""
    message = {"text": "hello"}
    bodies = {
        r".*(messages|{user})/": message,
        r".*approvals.*": {"decision": "reject"},
        r".*completions": {"model": "bench", "messages": [{"role": "user", "content": "Hello"}]},
        r"/mcp": {"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
    }
    with serving(application) as url, Api(url, ApiKey(workspace=rows["workspace"], role="owner").issue()) as api:
        (chat := api.start("desk")).say("hello")
        parts = {
            "conversation": chat.id,
            "id": rows["approval"].pk,
            "slug": "desk",
            "intent": "desk",
            "user": "ada",
            "number": 1,
        }
        for method, path, _ in http.ROUTES:
            if re.search(only, path):
                request = partial(
                    api.request,
                    method,
                    url + path.format(**parts),
                    json=first(bodies, path) or {},
                    headers={"Accept": "application/json, text/event-stream"},
                )
                yield f"{method} {path}", measure(request, lambda response: response.is_success)


def time_routes(url: str, only: str) -> Iterator[tuple[str, Any]]:
    Recipient.objects.update(address=url)  # Their test buttons reach the scripted model, and nothing else.
    ToolService.objects.update(base_url=url)
    BODIES["/api/v1/recipients/"] = {"address": f"{url}/new", "events": ["budget.low"]}
    BODIES[".*/sources/"], TYPED["address"] = {"address": f"{url}/new"}, f"{url}/new"
    connection.execute_wrappers.append(count)
    connection_created.connect(count_on)
    warm_up()
    rows = subjects()
    yield from django_routes(rows, only)
    yield from turn_routes(rows, only)


def count_on(connection: Any, **_: Any) -> None:
    connection.execute_wrappers[:] = [count]
