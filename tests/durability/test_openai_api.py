import os
import signal

import openai

from runtime.models import Turn
from tests.support.openai_chat import OpenAiChat, assistant, user
from tests.support.servers import eventually
from tests.support.shop import call


def test_a_killed_turn_resumes_with_its_history_and_the_retry_pays_nothing(
    kept_server, deploy, connection, shop, other_process, key, pool, model
):
    deploy(tools=[shop.tool(approval="none")])
    shop.plan("A-1", "hold")
    other_process.serve()

    def ask(url):
        with openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0) as sdk:
            earlier = [{"role": "system", "content": "Be brief."}, user("I am Ann"), assistant("Hello")]
            return OpenAiChat(sdk, messages=earlier, stream=True).say(call())

    pool.submit(ask, other_process.url)
    eventually(lambda: shop.orders)
    os.killpg(other_process.process.pid, signal.SIGKILL)
    Turn.objects.update(lease_until=1)
    assert "unknown" in ask(kept_server)
    system, first, *_ = model.requests()[-1]["messages"]
    assert system["content"].endswith("Be brief.") and first["content"] == "I am Ann"
    assert (shop.orders, Turn.objects.get().status) == (["A-1"], "completed")
