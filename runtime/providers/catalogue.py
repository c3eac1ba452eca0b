from functools import partial

from builder.registry import Option, ProviderInfo

Provider = partial(ProviderInfo, tester="runtime.providers.trial:try_connection")
GEMINI_MODELS = ("gemini-3.5-flash", "gemini-3.5-flash-lite", "gemini-2.5-pro")

PROVIDERS = [
    Provider(
        "openai",
        "OpenAI",
        "runtime.providers.openai:OpenAI",
        default_url="https://api.openai.com/v1",
        suggested_models=("gpt-4o", "gpt-4o-mini"),
        seller="openai",
    ),
    Provider(
        "anthropic",
        "Anthropic",
        "runtime.providers.anthropic:Anthropic",
        default_url="https://api.anthropic.com",
        suggested_models=("claude-sonnet-5-5", "claude-haiku-4-5", "claude-opus-5-5"),
        seller="anthropic",
    ),
    Provider(
        "gemini",
        "Google Gemini",
        "runtime.providers.gemini:Gemini",
        default_url="https://generativelanguage.googleapis.com/v1beta/openai",
        suggested_models=GEMINI_MODELS,
        seller="google",
    ),
    Provider(
        "gemini-vertex",
        "Gemini on Vertex AI",
        "runtime.providers.vertex:Vertex",
        default_url="https://aiplatform.googleapis.com",
        key="service_account",
        suggested_models=GEMINI_MODELS,
        options=(
            Option("location", "Location", "global", r"[a-z][a-z0-9-]{1,40}", "global or a region like europe-west4"),
            Option("project", "Project", "", r"[a-z0-9][a-z0-9.:-]{3,99}", "a project's id, if not the key's own"),
        ),
        hints={"apiKey": "Paste the whole JSON key of a service account with the role Vertex AI User."},
        seller="google",
    ),
    Provider(
        "huggingface",
        "Hugging Face",
        "runtime.providers.huggingface:HuggingFace",
        default_url="https://router.huggingface.co/v1",
        suggested_models=("openai/gpt-oss-120b", "meta-llama/Llama-3.3-70B-Instruct"),
        hints={"apiKey": "Use an access token that may call Inference Providers."},
        seller="huggingface",
    ),
    Provider(
        "ollama",
        "Ollama",
        "runtime.providers.ollama:Ollama",
        default_url="http://localhost:11434",
        own_server=True,
        key="rare",
        suggested_models=("qwen3", "llama3.2"),
        options=(Option("context_size", "Context size", "16384", r"[1-9]\d{2,7}", "a number of tokens like 32768"),),
        hints={"modelName": "It must be on that server already: `ollama pull NAME`."},
        slow_start=True,
        free=True,
    ),
    Provider(
        "local",
        "Local, on this server",
        "runtime.providers.local.provider:Local",
        in_process=True,
        key="rare",
        suggested_models=("Qwen/Qwen3-1.7B", "Qwen/Qwen3-0.6B", "Qwen/Qwen3-4B-Instruct-2507"),
        extra_modules=("torch", "transformers"),
        hints={
            "modelName": "Any chat model on Hugging Face that needs no sign-in. It is downloaded at the first message: "
            "about 4 GB for Qwen3-1.7B, which suits most computers."
        },
        slow_start=True,
        free=True,
    ),
    Provider(
        "azure-openai",
        "Azure OpenAI",
        "runtime.providers.azure:Azure",
        own_server=True,
        example_url="https://NAME.openai.azure.com",
        hints={"modelName": "Give the name of your deployment, which may differ from the model's."},
        seller="azure",
    ),
    Provider(
        "openai-compatible",
        "OpenAI-compatible server",
        "runtime.providers.chat_completions:ChatCompletions",
        own_server=True,
        example_url="http://localhost:8080/v1",
        key="optional",
    ),
]
