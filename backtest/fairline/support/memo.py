"""The one way to remember a result, so that work is done once however many strategies need it."""

from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


class _Answers(dict[tuple[Any, ...], Any]):
    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A copy sent to a worker starts empty."""
        return _Answers, ()


def remembered(function: F) -> F:
    """Keep each answer for as long as the first argument lives. The others must be hashable."""

    @wraps(function)
    def recall(owner: Any, *arguments: Any) -> Any:
        answers = vars(owner).setdefault("_answers", _Answers())
        key = (function, *arguments)
        if key not in answers:
            # Threads that want the same answer wait for the first of them.
            with answers.setdefault((Lock, *key), Lock()):
                if key not in answers:
                    answers[key] = function(owner, *arguments)
        return answers[key]

    return cast(F, recall)


def forget_answers(owner: Any) -> None:
    vars(owner).pop("_answers", None)
