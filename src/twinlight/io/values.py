"""The cells of a column as numbers, times or names, however they were typed."""

import re

import numpy as np
import pandas as pd

from twinlight.core.errors import TwinlightError

_LIMIT = r"[<>\[(].*"
_NO_VALUE = rf"(?i)|nan|na|n/a|#n/a|null|none|-+|\?|[+-]?inf(inity)?|masked|untrusted|{_LIMIT}"
_YES = ("true", "t", "yes", "y", "1", "1.0", "<", ">")
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d\d")
_MJD_ZERO = pd.Timestamp("1858-11-17", tz="UTC")


def numbers(column: pd.Series, file: object, name: str, role: str = "") -> np.ndarray:
    """A column as floats, with NaN for blanks, limits and stray text."""
    if pd.api.types.is_numeric_dtype(column):
        precision = np.float32 if column.dtype == np.float32 else np.float64
        if isinstance(column.dtype, np.dtype):
            return np.asarray(column.to_numpy(), precision)
        return np.asarray(column.to_numpy(precision, na_value=np.nan))
    text = column.astype("string").fillna("").astype("str").str.normalize("NFKC").str.strip()
    text = text.str.replace("\N{MINUS SIGN}", "-").str.removesuffix(":")  # "uncertain"
    # Grouped thousands, where a second kind of mark leaves no doubt which is the decimal one.
    for group, point in ((",", r"\."), (r"\.", ","), ("[ ']", "[.,]")):
        grouped = text.str.fullmatch(rf"-?\d{{1,3}}({group}\d{{3}})+{point}\d+")
        text = text.mask(grouped, text[grouped].str.replace(group, "", regex=True))
    given = ~text.str.fullmatch(_NO_VALUE)
    with_comma = text[given & text.str.contains(",")]
    # No magnitude reaches a thousand, so there the comma can only be a decimal one.
    grouped = with_comma.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}")
    if file and role in ("time", "flux") and len(grouped) and grouped.all():
        raise TwinlightError(
            f"{file}: {with_comma.iloc[0]!r} in column {name} could have a decimal or a thousands "
            "comma. Save the numbers with a decimal point and no grouping."
        )
    values = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
    unread = text[given & values.isna()]
    misformatted = unread[unread.str.fullmatch(r"[-+\d.,' ]+")]
    if file and (len(unread) > given.sum() / 2 or len(misformatted) > 0.01 * given.sum()):
        example = (misformatted if len(misformatted) else unread).iloc[0]
        raise TwinlightError(
            f"{file}: column {name} holds {example[:60]!r}, which is not a plain number. "
            "Save it as numbers such as 58123.456, with times in days."
        )
    return np.asarray(values.to_numpy(np.float64, na_value=np.nan))


def loose_numbers(column: pd.Series, role: str = "") -> np.ndarray:
    """`numbers`, for a column that need not hold any."""
    return numbers(column, None, "", role)


def days(column: pd.Series, file: object, name: str) -> tuple[np.ndarray, bool]:
    """A column of times, and whether they were calendar dates, which become MJDs."""
    if not pd.api.types.is_numeric_dtype(column):
        example = column[:100].dropna().astype("str")[:1]
        if example.str.match(r"\s*\d{4}([-/])\d\d?\1\d").any():
            text = column.astype("str").str.strip().str.replace("/", "-")
            fraction = text.str.extract(r"-\d\d?(\.\d+)$")[0].astype(float).fillna(0)  # of a day
            text = text.str.replace(r"(-\d\d?)\.\d+$", r"\1", regex=True)
            dates = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
            return ((dates - _MJD_ZERO) / pd.Timedelta(days=1) + fraction).to_numpy(float), True
    return numbers(column, file, name, "time"), False


def distinct_text(column: pd.Series, most: int | None = None) -> list[str]:
    """A column's values as text; past `most`, one more than that."""
    return list(map(plain_text, column.unique()[: most and most + 1]))


def is_yes(column: pd.Series, words: tuple[str, ...] = _YES) -> np.ndarray:
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    return np.array([plain_text(value).casefold() in words for value in distinct], bool)[codes]


def coded_text(column: pd.Series, file: object, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A column of ids or names as (codes, sorted distinct strings); a blank is ''."""
    if isinstance(column.dtype, pd.CategoricalDtype) and not column.hasnans:
        codes = column.cat.codes.to_numpy()  # hashing them again would cost more than reading them
        used = np.zeros(len(column.cat.categories), bool)
        used[codes[np.flatnonzero(np.append(len(codes) > 0, codes[1:] != codes[:-1]))]] = True
        codes, distinct = (
            codes if used.all() else (np.cumsum(used) - 1)[codes],
            column.cat.categories[used],
        )
    else:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
    values = np.asarray(distinct, object)
    text = np.array([plain_text(value) for value in values], object)
    largest_exact = 2**24 if column.dtype == np.float32 else 2**53
    for value, spelt in zip(values, text, strict=True):
        if "\N{REPLACEMENT CHARACTER}" in spelt:
            raise TwinlightError(
                f"{file}: column {name} holds {spelt}, which is not UTF-8. Save the file as "
                "'CSV UTF-8'."
            )
        if _ROUNDED.fullmatch(spelt) or (isinstance(value, float) and abs(value) > largest_exact):
            raise TwinlightError(
                f"{file}: column {name} holds {spelt}, an id that was rounded as a number, so "
                "sources may have merged. Export the ids as text."
            )
    order, names = pd.factorize(text, sort=True)
    in_order = (order == np.arange(len(order))).all()
    return (codes if in_order else order[codes]).astype(np.int32, copy=False), np.asarray(
        names, object
    )


def plain_text(value: object) -> str:
    if isinstance(value, bytes):
        value = value.decode()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    is_blank = not isinstance(value, str) and pd.isna(value)
    text = "" if is_blank else " ".join(str(value).rstrip("\0").split())  # any spaces
    # A spreadsheet's mark of text, which `write_csv` puts before a would-be formula.
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text
