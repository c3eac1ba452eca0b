"""EDDI's files, with the keys of all its versions. Other keys are kept, so that a warning can name them."""

from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, JsonValue, model_validator

from builder.spec.base import Text, snake_case

Texts = Annotated[list[Text], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
TUNING = (
    "retry", "enable_tool_caching", "enable_parallel_execution", "parallel_execution_timeout_ms", "retrieval_augmentor",
    "tool_loading_strategy", "max_tools_in_context", "anchor_first_steps", "max_rag_context_chars", "transport",
    "timeout_ms",
)  # fmt: skip
"""Settings for what is done here too, but not set in an agent."""


def without_nulls(given: Any) -> Any:
    if isinstance(given, dict):
        return {key: value for key, value in given.items() if value is not None}
    return [each for each in given if each is not None] if isinstance(given, list) else given


TextMap = Annotated[dict[str, Text], BeforeValidator(without_nulls)]
Config = Annotated[dict[str, Any], BeforeValidator(without_nulls)]


class Part(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)
    SPELLINGS: ClassVar[dict[str, str]] = {}
    IDLE: ClassVar[tuple[str, ...]] = ()
    """Keys that lose nothing when they are left out."""

    @model_validator(mode="before")
    @classmethod
    def read_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known: dict[str, Any] = {}
        for key, value in data.items():
            name = cls.SPELLINGS.get(snake_case(key), snake_case(key))
            if value is not None and name not in cls.IDLE and not known.get(name):
                known[name if name in cls.model_fields else key] = value
        return known

    def unread(self) -> list[str]:
        return [key for key, value in (self.model_extra or {}).items() if value and value != -1]


class Descriptor(Part):
    name: Text = ""
    description: Text = ""


class Agent(Part):
    SPELLINGS = {"packages": "workflows"}
    workflows: Texts = []


class Step(Part):
    type: Text = ""
    config: Config = {}
    extensions: dict[str, list[Step] | None] = {}

    @property
    def kind(self) -> str:
        return self.type.partition("?")[0].strip().rstrip("/").rpartition(".")[2]


class Workflow(Part):
    SPELLINGS = dict.fromkeys(("package_extensions", "workflow_extensions", "workflow_steps"), "steps")
    steps: list[Step] = []


class Entry(Part):
    SPELLINGS = dict.fromkeys(("word", "phrase", "reg_ex"), "text") | dict.fromkeys(("exp", "exps"), "expressions")
    IDLE = ("frequency",)
    text: Text = ""
    expressions: Text = ""


class Dictionary(Part):
    SPELLINGS = {"language": "lang"}
    lang: Text = ""
    words: list[Entry] = []
    phrases: list[Entry] = []
    reg_exs: list[Entry] = []


class Condition(Part):
    SPELLINGS = {"children": "conditions", "values": "configs"}
    type: Text = ""
    configs: TextMap = {}
    conditions: list[Condition] = []

    @property
    def kind(self) -> str:
        return self.type.strip().lower().rpartition(".")[2]


class Rule(Part):
    SPELLINGS = {"children": "conditions"}
    name: Text = ""
    actions: Texts = []
    conditions: list[Condition] = []


class RuleGroup(Part):
    SPELLINGS = {"behavior_rules": "rules"}
    name: Text = ""
    execution_strategy: Text = ""
    rules: list[Rule] = []


class RuleSet(Part):
    SPELLINGS = dict.fromkeys(("behavior_groups", "rule_groups"), "groups")
    append_actions: bool = True
    expressions_as_actions: bool = False
    groups: list[RuleGroup] = []


class Statuses(Part):
    run_on_http_code: list[int] = [200, 201]
    skip_on_http_code: list[int] = []

    @property
    def codes(self) -> list[int]:
        return [code for code in self.run_on_http_code if code not in self.skip_on_http_code and 0 < code < 600]


class Instruction(Part):
    SPELLINGS = {"value_long": "value_int", "value_double": "value_float"}
    IDLE = ("run_on_validation_error",)
    name: Text = ""
    value_string: Text | None = None
    value_object: JsonValue = None
    value_list: JsonValue = None
    value_int: int | None = None
    value_float: float | None = None
    value_boolean: bool | None = None
    value: JsonValue = None
    from_object_path: Text = ""
    to_object_path: Text = ""
    convert_to_object: bool = False
    override: bool = True
    scope: Text = "conversation"
    http_code_validator: Statuses = Statuses()


class OnActions(Part):
    actions: Texts = []
    set_properties: list[Instruction] = []


class PropertySet(Part):
    IDLE = ("uri",)
    set_on_actions: list[OnActions] = []


class QuickReply(Part):
    value: Text = ""
    expressions: Text = ""


class Alternatives(Part):
    type: Text = "text"
    value_alternatives: list[Config | Text] = []


class Output(Part):
    action: Text = ""
    times_occurred: int = 0
    outputs: list[Alternatives] = []
    quick_replies: list[QuickReply] = []


class OutputSet(Part):
    lang: Text = ""
    output_set: list[Output] = []


class Builder(Part):
    """Makes a request, a message or a quick reply of each item of a list."""

    IDLE = ("execute_calls_sequentially",)
    path_to_target_array: Text = ""
    iteration_object_name: Text = "obj"
    template_filter_expression: Text = ""
    http_code_validator: Statuses = Statuses()
    output_type: Text = "text"
    output_value: Text = ""
    quick_reply_value: Text = ""
    quick_reply_expressions: Text = ""


def as_list(given: Any) -> Any:
    return [given] if isinstance(given, dict) else given


class ValueTest(Part):
    value_path: Text = ""
    equals: Text = ""
    contains: Text = ""
    true_if_no_match: bool = False


class Retry(Part):
    max_retries: int = 3
    exponential_backoff_delay_in_millis: int = 1000
    retry_on_http_codes: list[int] = [502, 503]
    response_value_path_matchers: list[ValueTest] = []


class PreRequest(Part):
    property_instructions: list[Instruction] = []
    delay_before_executing_in_millis: int = 0
    batch_requests: Builder | None = None


class PostResponse(Part):
    SPELLINGS = {
        "qr_build_instruction": "qr_build_instructions",
        **dict.fromkeys(("retry_http_call_instruction", "retry_api_call_instruction"), "retry"),
    }
    property_instructions: list[Instruction] = []
    output_build_instructions: list[Builder] = []
    qr_build_instructions: Annotated[list[Builder], BeforeValidator(as_list)] = []
    retry: Retry | None = None


class Request(Part):
    path: Text = ""
    method: Text = "GET"
    headers: TextMap = {}
    query_params: TextMap = {}
    content_type: Text = ""
    body: Text = ""


class Call(Part):
    IDLE = ("is_batch_calls", "batch_calls", "iteration_object_name")
    name: Text = ""
    description: Text = ""
    parameters: TextMap = {}
    actions: Texts = []
    save_response: bool = False
    response_object_name: Text = ""
    response_header_object_name: Text = ""
    fire_and_forget: bool = False
    timeout_in_millis: int = 30_000
    pre_request: PreRequest = PreRequest()
    request: Request = Request()
    post_response: PostResponse = PostResponse()


class CallSet(Part):
    SPELLINGS = {"target_server": "target_server_url", "api_calls": "http_calls"}
    target_server_url: Text = ""
    http_calls: list[Call] = []


class McpServer(Part):
    IDLE = ("name",)
    mcp_server_url: Text = ""
    api_key: Text = ""
    tools_whitelist: Texts = []
    tools_blacklist: Texts = []


class Task(Part):
    IDLE = ("enable_cost_tracking", "agent_mode", "system_message")
    actions: Texts = []
    id: Text = ""
    type: Text = ""
    description: Text = ""
    parameters: TextMap = {}
    pre_request: PreRequest = PreRequest()
    post_response: PostResponse = PostResponse()
    response_object_name: Text = ""
    enable_built_in_tools: bool = False
    built_in_tools_whitelist: Texts = []
    tools: Texts = []
    enable_http_call_tools: bool = True
    enable_mcp_call_tools: bool = True
    knowledge_bases: list[Config] = []
    conversation_history_limit: int = 10


class TaskSet(Part):
    tasks: list[Task] = []


class Snippet(Part):
    name: Text = ""
    content: Text = ""
