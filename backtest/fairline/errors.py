"""The one error that a user is meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches

MOST_CHOICES_SHOWN = 30


class FairlineError(ValueError):
    """A mistake in a config, a file or a call. The message names the cause and the remedy."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The closing sentence of a message about an unknown name."""
    known = sorted(choices)
    by_lower = {choice.lower(): choice for choice in known}
    if close := get_close_matches(word.lower(), by_lower, n=1, cutoff=0.7):
        return f"Did you mean '{by_lower[close[0]]}'?"
    more = ", ..." if len(known) > MOST_CHOICES_SHOWN else ""
    return f"Choose from: {', '.join(known[:MOST_CHOICES_SHOWN]) or '(none)'}{more}."
