import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from builder import drafts
from builder.admin.display import url_of
from builder.models import Agent, Deployment, Step
from builder.spec.output import OutputStep
from builder.spec.short_form import ShortForm, shorten
from builder.spec.step import BaseStep
from tests.admin.pages import errors_of, news_of, submit

ADD = "/admin/builder/agent/add/"


def press(client, agent, action, **fields):
    return client.post(f"/admin/builder/agent/{agent.pk}/{action}/", fields, follow=True)


def upload(client, content):
    return submit(client, "/admin/builder/agent/upload/", file=SimpleUploadedFile("agent.yaml", content))


def live(agent):
    return {each.environment: each.version.number for each in agent.deployments.all()}


def test_adding_makes_the_short_form_and_deploys_nothing(builder):
    submit(builder, ADD, name="Shop help", intro="Hi {{ you }}", prompt="Be brief.", tools=["calculator"])
    agent = Agent.objects.get(slug="shop-help")
    expected = ShortForm(name="Shop help", intro="Hi {{ you }}", prompt="Be brief.", tools=["calculator"])
    assert (shorten(drafts.spec_of(agent)), live(agent)) == (expected, {})


def test_an_agent_can_be_added_without_a_model(builder):
    page = submit(builder, ADD, name="Menu", kind="rules")
    assert [step.type for step in drafts.spec_of(Agent.objects.get(slug="menu")).steps(BaseStep)] == ["rules", "output"]
    assert "System prompt" not in page.text


def test_an_agent_can_be_added_that_a_flow_answers(builder, flow):
    assert errors_of(submit(builder, ADD, name="Tables", kind="flow")) == {"flow": ["Choose the flow."]}
    submit(builder, ADD, name="Tables", kind="flow", flow=flow, intro="Hi")
    assert shorten(drafts.spec_of(Agent.objects.get(slug="tables"))) == ShortForm(name="Tables", intro="Hi", flow=flow)


def test_a_taken_slug_is_refused_and_a_taken_name_gets_another_slug(builder, deploy):
    deploy()
    assert errors_of(submit(builder, ADD, name="Other", slug="support")) == {
        "slug": ['"support" is taken by another agent.']
    }
    submit(builder, ADD, name="Support")
    assert Agent.objects.filter(slug="support-2").exists()


def test_the_page_says_when_the_draft_differs_and_deploy_saves_first(builder, deploy, connection):
    agent = deploy(prompt="Old.")
    assert "The draft differs" not in builder.get(url_of(agent)).text
    assert "The draft differs" in submit(builder, url_of(agent), prompt="Newer.").text
    page = submit(builder, url_of(agent), prompt="Newest.", _deploy="test")
    assert "Version 2 of “Support” is live in test" in news_of(page)
    assert live(agent) == {"production": 1, "test": 2}
    assert shorten(agent.versions.first().spec).prompt == "Newest."


def test_a_form_with_errors_saves_and_deploys_nothing(builder, deploy):
    agent = deploy()
    page = submit(builder, url_of(agent), name="Renamed", history="-5", prompt_template="{{ x", _deploy="test")
    assert set(errors_of(page)) == {"history", "prompt_template"}
    assert (Agent.objects.get(pk=agent.pk).name, live(agent)) == ("Support", {"production": 1})


def test_a_failed_deploy_names_the_cause_and_keeps_the_draft(builder, deploy, connection):
    agent = deploy()
    type(connection).objects.update(model="")
    page = submit(builder, url_of(agent), prompt="Kept.", _deploy="production")
    assert "Not deployed" in news_of(page) and "has no default model" in news_of(page)
    assert (shorten(drafts.spec_of(agent)).prompt, live(agent)) == ("Kept.", {"production": 1})


def test_a_deploy_shows_its_warnings(builder, deploy):
    assert "no connection yet" in news_of(submit(builder, url_of(deploy()), _deploy="test"))


@pytest.mark.parametrize(("before", "after"), [("", "Hi {{"), ("Hi", "Hello"), ("Hi", "")])
def test_editing_the_intro_keeps_the_short_form(builder, deploy, before, after):
    agent = deploy(intro=before)
    submit(builder, url_of(agent), intro=after)
    assert shorten(drafts.spec_of(agent)).intro == after


def test_the_intro_leaves_other_wordings_and_quick_replies_alone(builder, greeter):
    submit(builder, url_of(greeter), intro="Welcome!")
    opening = Step.objects.get(type="output").spec.outputs[0]
    assert (opening.messages[0].alternatives, len(opening.quick_replies)) == (["Welcome!", "Hey!"], 1)


def test_an_intro_gives_an_empty_agent_an_output_set(builder, deploy):
    agent = deploy(packages=[])
    submit(builder, url_of(agent), intro="Hi")
    assert next(drafts.spec_of(agent).steps(OutputStep)).outputs[0].messages[0].alternatives == ["Hi"]


def test_conversations_survive_undeploy_duplicate_and_archive(builder, greeter, converse):
    conversation = converse(greeter, {"input": "Still here"})
    press(builder, greeter, "undeploy", environment="production")
    assert live(greeter) == {}
    press(builder, greeter, "duplicate")
    assert drafts.spec_of(Agent.objects.get(slug="greeter-copy")).packages == drafts.spec_of(greeter).packages
    press(builder, greeter, "archive")
    assert "Still here" in builder.get(url_of(conversation)).text


def test_an_archived_agent_is_listed_only_on_request_until_it_is_restored(builder, greeter):
    def listed(query=""):
        return list(builder.get(f"/admin/builder/agent/{query}").context["cl"].result_list)

    press(builder, greeter, "archive")
    assert (listed(), listed("?state=archived"), live(greeter)) == ([], [greeter], {})
    press(builder, greeter, "restore")
    assert listed() == [greeter]


def test_only_an_agent_without_conversations_can_be_deleted(builder, deploy, converse):
    used, unused = deploy("Used"), deploy("Unused")
    converse(used, {"input": "hi"})
    both = {"action": "delete_selected", "_selected_action": [used.pk, unused.pk], "post": "yes"}
    assert "can only be archived" in builder.post("/admin/builder/agent/", both).text
    for agent in (used, unused):
        press(builder, agent, "delete", post="yes")
    assert list(Agent.objects.filter(shipped=False)) == [used]


def test_a_downloaded_file_uploads_as_the_same_agent(builder, greeter):
    spec, file = drafts.spec_of(greeter), builder.get(f"/admin/builder/agent/{greeter.pk}/download/").content
    greeter.delete()
    assert "is live in production" in news_of(upload(builder, file))
    assert Agent.objects.get(slug="greeter").versions.get().spec == spec


def test_a_bad_file_names_its_fault(builder):
    assert 'Did you mean "prompt"' in upload(builder, b"name: A\npromt: x").context["form"].errors["file"][0]
    assert not Agent.objects.filter(shipped=False).exists()


def test_an_old_version_goes_live_again_and_leaves_the_draft(builder, deploy):
    deploy(prompt="One")
    agent = deploy(prompt="Two")
    builder.post(f"/admin/builder/version/{agent.versions.last().pk}/deploy/", {"environment": "production"})
    assert (live(agent), shorten(drafts.spec_of(agent)).prompt) == ({"production": 1}, "Two")


def test_deployments_are_added_changed_and_deleted(builder, deploy):
    deploy(prompt="One")
    agent = deploy(prompt="Two")
    submit(builder, "/admin/builder/deployment/add/", agent=agent.pk, environment="test")
    assert live(agent) == {"production": 2, "test": 2}
    test = Deployment.objects.get(environment="test")
    submit(builder, url_of(test), version=agent.versions.last().pk)
    assert live(agent) == {"production": 2, "test": 1}
    submit(builder, f"/admin/builder/deployment/{test.pk}/delete/")
    assert live(agent) == {"production": 2}


def test_after_a_rollback_the_bad_change_can_be_discarded_from_the_draft(builder, deploy, connection):
    good = drafts.spec_of(agent := deploy(prompt="Be kind."))
    submit(builder, url_of(agent), prompt="Be rude.", _deploy="production")
    assert "The draft stays as it was" in news_of(press(builder, agent, "rollback", environment="production"))
    assert "The draft has other changes" in builder.get(widget := url_of(agent).replace("change", "widget")).text
    assert "same as version 1 again" in news_of(press(builder, agent, "discard", environment="production"))
    assert (drafts.spec_of(agent), live(agent)) == (good, {"production": 1})
    assert "The draft has other changes" not in builder.get(widget).text


def test_a_warning_shows_once_after_a_deploy(builder, greeter):
    for page in (submit(builder, url_of(greeter), _deploy="test"), builder.get(url_of(greeter))):
        assert page.text.count("or run: agentplatform secret set shop") == 1


def test_the_widget_page_makes_the_agent_public_and_leads_to_the_run_of_its_tests(server, builder, deploy, connection):
    agent = deploy(tests=["hi"])
    widget = url_of(agent).replace("change", "widget")
    page = submit(builder, widget, origins="shop.example.com", access="public", _deploy="")
    assert "1 of 1 tests passed" in page.text
    assert "The widget is live" in builder.get(widget).text
