import pytest
from playwright.sync_api import expect

from builder import drafts
from builder.admin.display import url_of
from builder.models import ApiKey, Step
from tests.admin.pages import RULES_AGENT


@pytest.fixture
def greeter(server, deploy, connection, sign_in, member):
    sign_in(member)
    return deploy(**RULES_AGENT)


@pytest.fixture
def edit(page, server, greeter):
    return lambda kind: page.goto(server + url_of(Step.objects.get(type=kind)))


def save(page):
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("was changed successfully")).to_be_visible()


def add_condition(within, kind):
    menu = within.locator(".ap-menu").last
    menu.get_by_text("Add condition").click()
    menu.get_by_role("button", name=kind).first.click()


def test_a_nested_rule_is_built_by_clicking(page, edit):
    edit("rules")
    page.get_by_role("button", name="Add rule").click()
    page.keyboard.type("Regular")
    rule = page.get_by_role("listitem", name="Rule", exact=True).last
    add_condition(rule, "Any or all of")
    either = rule.get_by_role("listitem", name="Any or all of")
    add_condition(either, "The user says")
    expect(page.locator("#suggestions option[value='greeting(hello)']")).to_be_attached()
    page.keyboard.type("greeting(*)")
    add_condition(either, "It is not so that")
    add_condition(either.get_by_role("listitem", name="It is not so that"), "A value")
    page.keyboard.type("properties.visits")
    expect(rule.get_by_label("Compared with")).to_be_hidden()
    rule.get_by_label("Comparison").select_option(label="is less than")
    rule.get_by_label("Compared with").fill("3")
    rule.get_by_label("Then trigger").fill("welcome, greet")
    rule.get_by_role("button", name="Move rule up").press("Enter")
    save(page)

    few = {
        "type": "dynamicvaluematcher",
        "value_path": "properties.visits",
        "value_operator": "less_than",
        "value": "3",
    }
    parts = [{"type": "inputmatcher", "expressions": "greeting(*)"}, {"type": "negation", "conditions": [few]}]
    first, second = Step.objects.get(type="rules").config["groups"][0]["rules"]
    assert second["name"] == "Greet"
    assert first == {
        "name": "Regular",
        "conditions": [{"type": "connector", "conditions": parts}],
        "actions": ["welcome", "greet"],
    }


def test_a_fault_is_marked_at_its_input_and_nothing_is_lost(page, edit):
    edit("rules")
    page.get_by_label("Meaning", exact=True).fill("greeting(")
    page.get_by_label("Then trigger").fill("wave")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".ap-editor [aria-invalid]")).to_have_value("greeting(")
    expect(page.locator(".ap-problem")).to_have_text('Has a "(" that is never closed.')
    page.get_by_label("Meaning", exact=True).fill("greeting(hi)")
    save(page)
    assert next(Step.objects.get(type="rules").spec.rules()).actions == ["wave"]


def test_a_field_that_gets_hidden_gives_up_its_value(page, edit):
    condition = {"type": "dynamicvaluematcher", "value_path": "properties.city"}
    rule = {"name": "Local", "conditions": [condition | {"value_operator": "equals", "value": "Graz"}]}
    Step.objects.filter(type="rules").update(config={"groups": [{"rules": [rule]}]})
    edit("rules")
    page.get_by_label("Comparison").select_option(index=0)
    save(page)
    assert next(Step.objects.get(type="rules").spec.rules()).conditions[0].dump() == condition


def test_a_long_list_reads_as_sentences_that_open_on_a_click(page, edit):
    says = [{"type": "inputmatcher", "expressions": "greeting(*)"}, {"type": "dependency", "reference": "R0"}]
    rules = [{"name": "R0"}, *({"name": f"R{n}", "conditions": says, "actions": ["greet"]} for n in range(1, 20))]
    Step.objects.filter(type="rules").update(config={"groups": [{"rules": rules}]})
    edit("rules")
    sentence = "Rule “R7” If the user says “greeting(*)” in this turn and the rule “R0” applies then trigger greet"
    page.get_by_role("button", name=sentence).click()
    page.get_by_label("Then trigger").fill("wave")
    save(page)
    rules[7]["actions"] = ["wave"]
    assert Step.objects.get(type="rules").config == {"groups": [{"rules": rules}]}


def test_values_keep_their_types_when_a_neighbour_is_edited(page, edit):
    edit("properties")
    page.get_by_role("button", name="Add named value").click()
    page.keyboard.type("gift")
    page.get_by_role("listitem", name="Named value").last.get_by_label("Kind of value").select_option("yes or no")
    save(page)
    basket, nothing = Step.objects.get(type="properties").spec.set
    assert repr(basket.value["items"]) == "[1, True, None, '2']"
    assert (basket.value["gift"], nothing.value) == (True, "")


def test_an_output_gets_wordings_buttons_and_loses_its_question(page, edit):
    edit("output")
    output = page.get_by_role("listitem", name="Output").last
    output.get_by_role("button", name="Add wording").click()
    page.keyboard.type("Hi\nthere")
    output.get_by_role("button", name="Add quick reply").click()
    page.keyboard.type("Thanks")
    output.get_by_role("button", name="Remove “Ask for a value”").click()
    save(page)
    opening, greeting = Step.objects.get(type="output").config["outputs"]
    assert opening["messages"] == [{"alternatives": [" Hi!\r\n", "Hey!"]}]
    assert greeting == {
        "action": "greet",
        "messages": [{"alternatives": ["Hello {{ properties.name }}", "Hi\nthere"]}],
        "quick_replies": [{"label": "Thanks"}],
    }


def test_a_browser_saves_untouched_forms_unchanged(page, server, greeter):
    before = drafts.spec_of(greeter)
    for row in (greeter, *Step.objects.all()):
        page.goto(server + url_of(row))
        save(page)
    assert drafts.spec_of(greeter) == before


def test_enter_saves_and_only_the_button_deploys(page, server, greeter):
    page.goto(server + url_of(greeter))
    page.locator("#id_name").fill("Host")
    page.keyboard.press("Enter")
    expect(page.get_by_text("The draft differs")).to_be_visible()
    page.get_by_role("button", name="Deploy to production").click()
    page.get_by_role("link", name="Version 2").click()
    expect(page.get_by_text("If the user says “greeting(*)” in this turn then trigger greet")).to_be_visible()


def test_the_agents_page_shows_its_essentials_at_once_and_fits_a_phone(page, server, greeter):
    page.goto(server + url_of(greeter))
    for label in ("System prompt", "Connection", "Calculator"):
        expect(page.get_by_label(label).first).to_be_in_viewport()
    expect(page.get_by_role("link", name="Chat", exact=True)).to_be_in_viewport()
    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.locator("html")).to_have_js_property("scrollWidth", 390)


def test_steps_are_reordered_with_buttons(page, server, greeter):
    page.goto(server + url_of(greeter.packages.get()))
    page.get_by_role("button", name="Move down").first.click()
    page.keyboard.press("Enter")
    save(page)
    assert [step.type for step in Step.objects.all()] == [
        "rules",
        "properties",
        "parser",
        "http",
        "flow",
        "llm",
        "output",
    ]


def test_a_new_key_for_a_searched_agent_is_copied(page, server, greeter, member):
    member.memberships.update(role="owner")
    page.goto(f"{server}/admin/builder/apikey/add/")
    page.locator(".select2-selection").click()
    page.get_by_role("option", name="Greeter").click()
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert ApiKey.objects.get(agent=greeter).digest == ApiKey.digest_of(page.evaluate("navigator.clipboard.readText()"))
