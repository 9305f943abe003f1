"""A column of text as people type it, to numbers or tidy text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mice_core.errors import InputError
from mice_core.tables.reading import Options
from mice_core.words import quotes

EXACT = 2**53  # a float holds every whole number below this
_MOST_LEVELS = 200
_SPACES = " \t\r\n\x00\x1a\u00a0\u200b\u202f\u3000\ufeff"
# Among numbers these can only mean missing. Among words they may be an answer.
_NO_NUMBER = r"(?i)n/?a|n\.a\.|nan|null|\.[a-z]|#(n/a|nv|div/0!|value!|num!|ref!|name\?|null!)"

_SIGN = "(?:[<>≤≥]=? ?)?[-+−]?"
_EXPONENT = "(?:[eE][-+]?[0-9]+)?"
_UNIT = re.compile(r"([$€£]?) ?[^a-zA-Z]*?[0-9]( ?[%€]| [^\W\d][^ ]{0,11})?")
_OTHER_MARK = {".": ",", ",": "."}


def _plain(decimal: str) -> str:
    return f"{_SIGN}(?:[0-9]+[{decimal}]?[0-9]*|[{decimal}][0-9]+){_EXPONENT}"


def _grouped(decimal: str) -> str:
    return f"{_SIGN}[1-9][0-9]{{0,2}}(?:[{_OTHER_MARK[decimal]} '’\u00a0\u202f][0-9]{{3}})+(?:[{decimal}][0-9]*)?"


_NUMBER = {decimal: re.compile(f"{_plain(decimal)}|{_grouped(decimal)}") for decimal in _OTHER_MARK}


def is_number(text: str) -> bool:
    return len(text) < 400 and any(pattern.fullmatch(text) for pattern in _NUMBER.values())


def means_missing(text: str, options: Options) -> bool:
    return not text or text in options.missing or bool(re.fullmatch(_NO_NUMBER, text))


def trimmed(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim(cells, _SPACES)


def decimal_mark(columns: Mapping[str, pa.Array], expected: str) -> str:
    """The mark that the numbers show. `1,234` shows neither, and is refused if nothing else settles it."""
    with_commas = {name: cells.filter(pc.match_substring(cells, ","))[:100] for name, cells in columns.items()}
    if expected == "." and not any(map(len, with_commas.values())):
        return "."
    votes, doubtful = dict.fromkeys(_OTHER_MARK, 0), []
    for name, cells in columns.items():
        entries = {*cells[:200].to_pylist(), *with_commas[name].to_pylist()} - {None, ""}
        readings = {entry: _marks_that_fit(_without_unit(entry)) for entry in entries if re.search("[0-9]", entry)}
        if sum(map(bool, readings.values())) < 0.8 * len(readings):
            continue
        shown = {marks for marks in readings.values() if len(marks) == 1}
        for mark in shown:
            votes[mark] += 1
        if not shown:
            doubtful += [
                (name, entry) for entry, marks in sorted(readings.items()) if marks and re.search("[.,]", entry)
            ]
    is_settled = (votes["."] > 0) != (votes[","] > 0)
    if expected == "." and not votes[","]:
        doubtful = [(name, entry) for name, entry in doubtful if "," in entry]
    if doubtful and not is_settled:
        name, entry = doubtful[0]
        raise InputError(
            f"'{name}' holds {entry}, whose mark may set off decimals or thousands. "
            "Choose the decimal mark (decimal='.' or decimal=',')."
        )
    return "," if votes[","] and (not votes["."] or (expected == "," and votes[","] >= votes["."])) else "."


def _marks_that_fit(entry: str) -> str:
    return "".join(mark for mark, pattern in _NUMBER.items() if len(entry) < 400 and pattern.fullmatch(entry))


def _unit(entry: str) -> tuple[str, str]:
    """What stands before and after the number in `$12` or `70 kg`."""
    match = _UNIT.fullmatch(entry) if len(entry) < 40 else None
    return (match[1], match[2] or "") if match else ("", "")


def _without_unit(entry: str) -> str:
    before, after = _unit(entry)
    return entry.removeprefix(before).removesuffix(after).strip()


def typed(name: str, cells: pa.Array, decimal: str, options: Options, notes: list[str]) -> pd.Series:
    """Numbers if every trimmed cell is one or missing, otherwise text."""
    cells = _blanked(cells, ["", *options.missing])
    is_simple = decimal == "." or not pc.any(pc.match_substring(cells, ".")).as_py()
    if is_simple:
        numbers = _numbers(cells if decimal == "." else pc.replace_substring(cells, ",", "."))
        if numbers is not None:
            return numbers
    encoded = pc.dictionary_encode(cells)
    entries = encoded.dictionary.to_pandas()
    numeric = _as_numeric_text(name, entries, decimal, options, notes)
    if numeric is None:
        return tidied(name, cells, options, notes)
    cells = pa.array(numeric, pa.string()).take(encoded.indices)
    numbers = _numbers(cells)
    return cells.to_pandas() if numbers is None else numbers


def _blanked(cells: pa.Array, entries: Iterable[str]) -> pa.Array:
    return pc.if_else(pc.is_in(cells, pa.array(list(entries), cells.type)), None, cells)


def _numbers(cells: pa.Array) -> pd.Series | None:
    """None also where numbers would change an identifier: by its leading zeros, or its length."""
    try:
        cells[:100].cast(pa.float64())  # a cast that fails is slow, so fail early
        values = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    if np.array_equal(values, np.rint(values), equal_nan=True):
        is_long = (np.abs(values) >= EXACT).any() and pc.all(pc.match_substring_regex(cells, "^-?[0-9]+$")).as_py()
        is_padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 1))
        if is_long or pc.any(pc.ascii_is_decimal(cells.filter(is_padded))).as_py():
            return None
    return whole_if_possible(pd.Series(values))


def whole_if_possible(numbers: pd.Series) -> pd.Series:
    """Most formats do not tell 12 from 12.0, so all give integers where a column has no gaps or fractions."""
    values = numbers.to_numpy()
    is_whole = np.array_equal(values, np.rint(values)) and (np.abs(values) < EXACT).all()
    return numbers.astype("int64") if is_whole else numbers


def _as_numeric_text(
    name: str, entries: pd.Series, decimal: str, options: Options, notes: list[str]
) -> pd.Series | None:
    """Distinct entries, with the numbers and limits among them written in one way. None if most are words."""
    no_number = entries.str.fullmatch(_NO_NUMBER)
    text = entries.mask(no_number)
    units = {_unit(entry) for entry in text.dropna()[:200]}
    unit = units.pop() if options.tidy and len(units) == 1 and text.count() > 10 else ("", "")  # few: doses, as levels
    if any(unit):
        if not (text.dropna().str.startswith(unit[0]) & text.dropna().str.endswith(unit[1])).all():
            return None
        text = text.str.removeprefix(unit[0]).str.removesuffix(unit[1]).str.strip()
    is_plain, is_grouped = text.str.fullmatch(_plain(decimal)), text.str.fullmatch(_grouped(decimal))
    is_foreign = text.str.fullmatch(_plain(_OTHER_MARK[decimal])) & ~is_plain & ~is_grouped
    if is_foreign.any():  # beside 1.5, an entry 1.234 is no thousand, whatever the rest of the file does
        is_grouped &= ~text.str.fullmatch(_plain(_OTHER_MARK[decimal]))
    is_read = is_plain | is_grouped
    if (is_read | is_foreign).sum() < text.count() / 2:
        return None
    text = text.mask(
        is_grouped, text[is_grouped].str.replace(f"[{_OTHER_MARK[decimal]} '’\u00a0\u202f]", "", regex=True)
    )
    text = text.mask(is_read, text[is_read].str.replace(",", ".").str.replace("−", "-").str.replace(" ", ""))
    if any(unit):
        notes.append(f"'{name}': read as numbers without the unit '{''.join(unit).strip()}'.")
    if no_number.any():
        notes.append(f"'{name}': {quotes(entries[no_number])} read as missing.")
    if is_grouped.any():
        notes.append(f"'{name}': {entries[is_grouped].iloc[0]} read as {text[is_grouped].iloc[0]}, and so on.")
    return text


def tidied(name: str, cells: pa.Array, options: Options, notes: list[str]) -> pd.Series:
    """Text without stray spaces, blanks as missing, and each level in its commonest spelling."""
    encoded = pc.dictionary_encode(_blanked(trimmed(cells), [""]))
    counts = np.bincount(encoded.indices.drop_null().to_numpy())
    if not 0 < len(counts) <= _MOST_LEVELS:
        return encoded.dictionary_decode().to_pandas()
    levels = [unicodedata.normalize("NFC", level) for level in encoded.dictionary.to_pylist()]
    if options.tidy and (counts.max() > 1 or len(counts) < 10):  # among identifiers, case matters
        usual: dict[str, str] = {}
        for position in np.argsort(-counts, kind="stable"):
            usual.setdefault(_spelling(levels[position]), levels[position])
        merged = [usual[_spelling(level)] for level in levels]
        if changes := [f"'{old[:60]}' as '{new[:60]}'" for old, new in zip(levels, merged) if old != new]:
            notes.append(f"'{name}': read {', '.join(changes[:5])}{', and so on' if changes[5:] else ''}.")
        levels = merged
    return pa.array(levels, pa.large_string()).take(encoded.indices).to_pandas()


def _spelling(level: str) -> str:
    key = " ".join(unicodedata.normalize("NFKC", level).casefold().split())
    is_genotype = re.fullmatch(r"([a-z])/?\1", key)  # AA, Aa and aa are three levels
    return level if is_genotype else re.sub(r"(?<=[^\W\d]{2})\.$", "", key)
