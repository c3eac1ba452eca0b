"""HTTP calls."""

import re

from builder.importers.eddi import builders, formats, properties, tools
from builder.importers.eddi.conditions import value_test
from builder.importers.eddi.requests import Request
from builder.importers.eddi.scene import Data, Scene, identifier, names, unique, valid
from builder.importers.eddi.templates import formulas
from builder.importers.eddi.templates.formulas import Call, Constant, Formula, Member, Name
from builder.importers.eddi.workflows import Step, resources
from builder.spec import http_step

EDDI_API = re.compile(r"/(administration|(bot|agent|package|workflow|behavior|descriptor)store)/")


def convert(step: Step, scene: Scene) -> list[Data]:
    if not isinstance(given := step.resource, formats.CallSet):
        return []
    calls, built = [], builders.Built(scene)
    tasks = [task for each in resources(scene.steps, formats.TaskSet) for task in each.tasks]
    for call in given.http_calls:
        with scene.at("request", call.name):
            if names(call.actions):
                data = valid(http_step.Call, converted(call, given.target_server_url, scene))
                calls.append(data)
                built.add(call.post_response, status=f"properties.{data['name']}.status")
            elif not any(tools.is_tool_of(task, call, step, scene) for task in tasks):
                scene.warn("Left out, as no action triggers it")
    return [{"type": "http", "calls": calls, "in_action_order": True}, *built.steps()] if calls else []


def converted(call: formats.Call, server: str, scene: Scene) -> Data:
    """Raises `Untranslatable`."""
    before, after = call.pre_request, call.post_response
    batch = before.batch_requests if call.fire_and_forget else None
    variables = {batch.iteration_object_name: "item"} if batch else {}
    name = identifier(call.name, "request")
    data: Data = Request(scene, server, call.request, variables).data() | {
        "name": unique(f"{name}_request" if name in scene.property_names else name, scene.property_names),
        "actions": names(call.actions),
        "before": properties.settings(before.property_instructions, scene),
        "delay_ms": within(before.delay_before_executing_in_millis, 0, 60_000, scene),
        "timeout_ms": within(call.timeout_in_millis, 100, 600_000, scene),
    }
    if "*" in data["actions"]:
        scene.warn("A request for the action * is sent once a turn, not once for each action")
    if EDDI_API.match(call.request.path):
        scene.warn("Requests to EDDI's own API need a running EDDI. Here, the wizard builds agents")
    if batch:
        data["for_each"] = scene.strict().list_path(batch.path_to_target_array)
        data["only_if"] = scene.strict(**variables).filter(batch.template_filter_expression)
    elif before.batch_requests and before.batch_requests.path_to_target_array:
        scene.warn("A batch that is not fire-and-forget is one request, as it was in EDDI")
    if call.fire_and_forget:
        scene.warn("A fire-and-forget request is sent after the reply is shown, but before the turn ends")
        return data | {"send_last": True}
    kept = {
        "after": properties.settings(after.property_instructions, scene, with_statuses=True),
        "save_as": call.response_object_name if call.save_response else "",
        "save_headers_as": call.response_header_object_name,
    }
    return data | kept | retries(call, data["method"], scene)


def within(number: int, least: int, most: int, scene: Scene) -> int:
    if number > most:
        scene.warn(f"The setting {number:,} is lowered to the limit of {most:,}")
    return min(max(number, least), most)


def retries(call: formats.Call, method: str, scene: Scene) -> Data:
    if not (retry := call.post_response.retry) or retry.max_retries < 1:
        return {}
    if method not in ("GET", "HEAD"):
        scene.warn("A request that changes something is not retried unless you mark it idempotent")
        return {}
    test: Formula = Constant(False)
    for code in retry.retry_on_http_codes[:20]:
        test = Call("or", (test, Call("==", (Member(Name("answer"), Constant("status")), Constant(code)))))
    for each in retry.response_value_path_matchers[:20]:
        matches = value_test(formulas.parse(each.value_path), each.equals, each.contains)
        test = Call("or", (test, Call("not", (matches,)) if each.true_if_no_match else matches))
    is_usual = not retry.response_value_path_matchers and all(
        code >= 500 or code == 429 for code in retry.retry_on_http_codes
    )
    variables = {"answer": "answer", call.response_object_name or "response": "answer.body"}
    return {
        "retries": within(retry.max_retries, 0, 5, scene),
        "retry_delay_ms": within(retry.exponential_backoff_delay_in_millis, 0, 10_000, scene),
        "retry_if": "" if is_usual else scene.strict(**variables).test(test),
    }
