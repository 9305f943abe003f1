"""The one kind of refusal."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The data, plan or formula cannot be used. The message names the cause."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A hint to append to a message about an unknown name."""
    matches = get_close_matches(word, list(known), n=1)
    return f" Did you mean '{matches[0]}'?" if matches else ""
