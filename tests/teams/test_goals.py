from tests.teams.cast import to, use

TOOLS = [{"name": name, "mock": name} for name in ("find", "compare", "book")]
STEPS = ["find", {"tool": "compare", "optional": True}, "book"]
TRIP = {"name": "trip", "title": "Book a trip", "description": "Trains.", "tools": TOOLS, "steps": STEPS}
LEAVE = {"name": "leave", "title": "Take leave", "tools": TOOLS[:1], "steps": ["find"]}


def done(turn):
    return [step["id"] for step in turn["goal"]["steps"] if step["status"] == "done"]


def labels(turn):
    return [reply["label"] for reply in turn["quick_replies"]]


def test_a_tool_called_too_early_is_refused_and_an_optional_step_may_be_skipped(chat_with, cast):
    chat = chat_with(tools=TOOLS, steps=STEPS)
    cast.script(
        ("main", use("book")), ("main", use("find")), ("main", "Found."), ("main", use("book")), ("main", "Ok.")
    )
    assert done(chat.say("Book it")) == ["find"]
    assert cast.last_message(1) == "Error: It is too early for book. First, find must succeed."
    assert done(chat.say("Go on")) == ["find", "book"]


def test_a_step_cannot_run_beside_the_one_it_waits_for(chat_with, cast):
    chat = chat_with(tools=TOOLS, steps=STEPS)
    cast.script(("main", use("find") + use("book")), ("main", "Found."))
    assert done(chat.say("Book it")) == ["find"]


def test_a_step_that_failed_is_not_done(chat_with, cast):
    chat = chat_with(tools=["calculator", TOOLS[2]], steps=["calculator", "book"])
    cast.script(("main", use("calculator", expression="1/0")), ("main", use("book")), ("main", "No."))
    assert done(chat.say("Go")) == []


def test_a_goal_that_is_reached_starts_afresh(chat_with, cast):
    chat = chat_with(tools=TOOLS, steps=STEPS)
    cast.script(("main", use("find")), ("main", use("book")), ("main", "Ok."), ("main", use("book")), ("main", "No."))
    assert done(chat.say("Book", "Once more")) == []


def test_the_user_picks_a_goal_switches_and_returns_to_the_list_when_one_ends(chat_with, cast):
    chat = chat_with(TRIP | {"starter_prompt": "Ask where to."}, LEAVE)
    assert labels(chat.opening) == ["Book a trip", "Take leave"]

    cast.script(("trip", "Where to?"))
    assert labels(chat.say("Book a trip")) == ["Something else"]
    assert cast.requests[0]["messages"][0]["content"].endswith("Ask where to.")
    listed = chat.say("Something else")
    assert (listed["text"], labels(listed)) == ("- **Book a trip**: Trains.\n- **Take leave**", labels(chat.opening))

    cast.script(("leave", use("find")), ("leave", "All set."), ("main", "What next?"))
    assert labels(chat.say("Take leave")) == labels(chat.opening)
    assert chat.say("Thanks")["goal"] is None


def test_the_model_can_list_goals_and_switch_without_anybody_adding_those_tools(chat_with, cast):
    chat = chat_with(TRIP, LEAVE, start="trip")
    cast.script(("trip", use("list_agents")), ("trip", "These."), ("trip", to("leave")), ("leave", "When?"))
    assert labels(chat.say("What else?")) == ["Book a trip", "Take leave"]
    assert chat.say("I want a holiday")["goal"]["title"] == "Take leave"


def test_a_goal_in_mid_course_finishes_on_its_version(chat_with, cast):
    chat = chat_with(tools=TOOLS, steps=STEPS)
    cast.script(("main", use("find")), ("main", "Found."), ("main", use("book")), ("main", "Ok."), ("main", "New."))
    chat.say("Find")
    chat_with(tools=TOOLS[:1])
    assert [chat.say(text)["version"] for text in ("Book", "Hello")] == [1, 2]
