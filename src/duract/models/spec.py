"""Turns what a user gives as `model` into a LangChain model."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeAlias

from langchain_core.runnables import Runnable

from duract.errors import DuractError, UsageError
from duract.models.failures import one_line

Model: TypeAlias = Runnable[Any, Any]

_CLASSES = {
    "anthropic": "ChatAnthropic",
    "deepseek": "ChatDeepSeek",
    "google_genai": "ChatGoogleGenerativeAI",
    "groq": "ChatGroq",
    "mistralai": "ChatMistralAI",
    "ollama": "ChatOllama",
    "xai": "ChatXAI",
}
_FORMS = "openai:NAME, local, local:HUB_REPO_OR_PATH or PROVIDER:NAME"


def resolve(model: str | Model) -> Model:
    """The model that a spec names. A LangChain model is returned as it is."""
    if isinstance(model, Runnable):
        return model
    if not isinstance(model, str):
        kind = type(model).__name__
        raise UsageError(f"The model is a {kind}. Give a LangChain model, or {_FORMS}.")
    provider, _, name = model.strip().partition(":")
    if provider == "local":
        from duract.models.local import load

        return load(name or None)
    if not provider or not name:
        raise UsageError(one_line(f"The model {model!r} is not of the form {_FORMS}."))
    try:
        if provider == "openai":
            from duract.models.openai import connect

            return connect(name)
        return _from_provider(provider.replace("-", "_"), name)
    except DuractError:
        raise
    except Exception as error:
        raise UsageError(one_line(f"Cannot set up the model {model}: {error}")) from error


def _from_provider(provider: str, name: str) -> Model:
    package = f"langchain_{provider}"
    if provider in _CLASSES:
        if not find_spec(package):
            raise UsageError(
                f"The provider {provider} is not installed: pip install {package.replace('_', '-')}"
            )
        model: Model = getattr(import_module(package), _CLASSES[provider])(model=name)
        return model
    if not find_spec("langchain"):
        raise UsageError(
            f"The provider {provider!r} needs langchain and its own package installed. "
            "For an OpenAI-compatible server, set OPENAI_BASE_URL and use openai:NAME."
        )
    from langchain.chat_models import init_chat_model

    return init_chat_model(name, model_provider=provider)
