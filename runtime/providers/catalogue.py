from builder.registry import ProviderInfo

PROVIDERS = [
    ProviderInfo(
        "openai",
        "OpenAI",
        "runtime.providers.openai:OpenAI",
        default_url="https://api.openai.com/v1",
        suggested_models=("gpt-4o", "gpt-4o-mini"),
        seller="openai",
    ),
    ProviderInfo(
        "openai-compatible",
        "OpenAI-compatible server",
        "runtime.providers.chat_completions:ChatCompletions",
        needs_key=False,
    ),
]
