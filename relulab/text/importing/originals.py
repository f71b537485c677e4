"""scikit-learn's objects, and whether they still are as it wrote them."""

import re
from collections.abc import Iterator
from typing import Any

from relulab.errors import ModelError

# A subclass may have its own way to be made, fitted or shown, since none of that changes what a text gets.
_HARMLESS = re.compile(r"__(?!getattr)|_?(partial_)?fit|set_|get_params$|score$|_more_tags$|_repr_")


def _is_theirs(kind: type) -> bool:
    return kind.__module__.startswith("sklearn.")


def is_a(thing: object, *names: str) -> bool:
    return any(kind.__name__ in names and _is_theirs(kind) for kind in type(thing).__mro__)


def check_unchanged(step: Any) -> None:
    """No number of trials could show that a method of the user's own agrees with ours on the next text."""
    theirs = [kind for kind in type(step).__mro__ if _is_theirs(kind)]
    methods = {name for kind in theirs for name, value in vars(kind).items() if _is_a_method(value)}
    own = [list(vars(kind)) for kind in type(step).__mro__ if not _is_theirs(kind)]
    own.append([name for name, value in vars(step).items() if callable(value)] if theirs else [])
    for name in sorted(name for names in own for name in names if name in methods and not _HARMLESS.match(name)):
        raise ModelError(
            f"The {type(step).__name__} has its own `{name}`, which relulab cannot follow, so it is not imported. "
            "Use scikit-learn's class as it is."
        )


def _is_a_method(value: object) -> bool:
    return hasattr(value, "__get__") and not isinstance(value, property)  # some are there only under a condition


def steps_of(pipeline: Any) -> Iterator[Any]:
    """A pipeline may hold others, a search holds its best, and a frozen estimator the one that it froze."""
    if pipeline is None or pipeline == "passthrough":
        return
    check_unchanged(pipeline)
    if is_a(pipeline, "FrozenEstimator"):
        yield from steps_of(pipeline.estimator)
    elif is_a(pipeline, "BaseSearchCV") and hasattr(pipeline, "best_estimator_"):
        yield from steps_of(pipeline.best_estimator_)
    elif is_a(pipeline, "Pipeline"):
        for _, step in pipeline.steps:
            yield from steps_of(step)
    else:
        yield pipeline


def unsupported(what: str) -> ModelError:
    return ModelError(
        f"{what} is not supported. relulab takes a CountVectorizer or a TfidfVectorizer, perhaps a TfidfTransformer, "
        "and then a linear classifier or an MLPClassifier."
    )
