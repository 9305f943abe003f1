"""Numbers and lists, as a sentence says them."""

from collections.abc import Iterable


def number(value: float) -> str:
    return f"{value:,.0f}" if 1_000 <= abs(value) < 1e12 else f"{value + 0:.3g}"


def written(value: float) -> str:
    """With every digit that was recorded."""
    return f"{value:.12g}"


def short(value: float, digits: int = 2) -> str:
    """To `digits` significant figures, or to a whole number if that has more."""
    if abs(value) >= 10 ** (digits - 1) - 0.05:
        return f"{value:,.0f}"
    return f"{value:#.{digits}g}" if value else "0"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}" if 0 < share < 0.095 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listing(words: Iterable[object], most: int = 5) -> str:
    names = [str(word) for word in words]
    shown = names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quotes(entries: Iterable[object], most: int = 5) -> str:
    """Entries of a user's table, each in quotation marks."""
    return listing((f"'{str(entry)[:60]}'" for entry in entries), most)
