"""Sees through `.bind`, `.with_config`, `.with_retry` and `.with_fallbacks`."""

from collections.abc import Callable, Iterator

from langchain_core.runnables import RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase

from duract.models.spec import Model


def layers(model: Model) -> Iterator[Model]:
    """The model and everything inside it, outermost first, and a model before its fallbacks."""
    yield model
    if isinstance(model, RunnableBindingBase):
        yield from layers(model.bound)
    elif isinstance(model, RunnableWithFallbacks):
        for inner in model.runnables:
            yield from layers(inner)


def cores(model: Model) -> list[Model]:
    """The models that do the work."""
    wrappers = (RunnableBindingBase, RunnableWithFallbacks)
    return [layer for layer in layers(model) if not isinstance(layer, wrappers)]


def rewrap(model: Model, change: Callable[[Model], Model]) -> Model:
    """The same wrappers around changed cores, less any tools that were bound beforehand."""
    if isinstance(model, RunnableBindingBase):
        kwargs = {key: value for key, value in model.kwargs.items() if key != "tools"}
        return model.model_copy(update={"bound": rewrap(model.bound, change), "kwargs": kwargs})
    if isinstance(model, RunnableWithFallbacks):
        first, *rest = (rewrap(inner, change) for inner in model.runnables)
        return model.model_copy(update={"runnable": first, "fallbacks": rest})
    return change(model)
