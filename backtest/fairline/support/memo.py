"""Work that depends only on the data, done once however many strategies need it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

F = TypeVar("F", bound=Callable[..., Any])


def once_per_matches(function: F) -> F:
    """Keep `function(matches, *hashable)` for as long as that `Matches` lives."""
    kept: WeakKeyDictionary[Any, dict[tuple[Any, ...], Any]] = WeakKeyDictionary()

    @wraps(function)
    def remembered(matches: Any, *arguments: Any) -> Any:
        answers = kept.setdefault(matches, {})
        if arguments not in answers:
            answers[arguments] = function(matches, *arguments)
        return answers[arguments]

    return cast(F, remembered)
