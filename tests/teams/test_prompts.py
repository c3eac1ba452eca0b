from builder import pipeline

PROMPTS = [{"name": "tone", "text": "Be brief with [@tool:calculator]. {{ 1 }}"}]


def system_prompt(cast):
    return cast.requests[-1]["messages"][0]["content"]


def test_mentions_become_the_names_that_the_model_knows_and_reusable_prompts_are_filled_in(chat_with, cast):
    prompt = "main [@prompt:tone](#mention) Use [@tool:web_search] or ask [@agent:Billing](#mention)."
    billing = {"name": "billing", "title": "Billing"}
    chat = chat_with(billing, prompt=prompt, prompts=PROMPTS, tools=["web_search", "calculator"])
    cast.script(("main", "Hi."))
    chat.say("Hi")
    assert system_prompt(cast) == 'main Be brief with "calculator". {{ 1 }} Use "websearch" or ask "billing".'


def test_in_a_template_neither_a_reusable_prompt_nor_a_users_text_is_evaluated(chat_with, cast):
    chat = chat_with(prompt="", prompt_template="main [@prompt:tone] {{ memory.current.input }}", prompts=PROMPTS)
    cast.script(("main", "Hi."))
    chat.say("[@prompt:tone]")
    assert system_prompt(cast) == "main Be brief with [@tool:calculator]. {{ 1 }} [@prompt:tone]"


def test_a_prompt_for_everyone_is_added_once(chat_with, cast):
    prompts = [{"name": "tone", "text": "Be kind.", "everyone": True}]
    cast.script(("desk", "Hi."), ("main", "Hi."))
    for start, expected in (("desk", "desk\n\nBe kind."), ("", "main Be kind.")):
        chat_with({"name": "desk"}, start=start, prompts=prompts, prompt="main [@prompt:tone]").say("Hi")
        assert system_prompt(cast) == expected


def test_a_mention_grants_nothing_and_the_builder_is_told(api, operator, cast):
    job = pipeline.wait(pipeline.apply(operator, {"name": "Support", "prompt": "main [@tool:calculator]"}))
    assert job.warnings == ['The prompt mentions the tool "calculator", which it was not given.']
    cast.script(("main", "Hi."))
    api.start("support").say("Hi")
    assert cast.offered(0) == {}
