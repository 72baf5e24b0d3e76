"""Where a text table's rows begin, what parts their cells, and what its columns are called."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from twinlight.io.columns import Layout

SEARCHED_LINES = 1000
_SEPARATORS = (";", "\t", "|", ",", " ")
_NUMBER = re.compile(r"[-+<>]?(\d+([.,]\d+)*\.?|\.\d+)([eE][-+]?\d+)?")
_DECIMAL = re.compile(r"[-+]?\d+\.\d+")
RULE = re.compile(r"```\w*|[-=:|+;,\s]*-{3}[-=:|+;,\s]*")  # and a Markdown table's fence
_NUMBERED = re.compile(r"#\s*(?:col(?:umn)?\.?\s*)?(\d+)\s*[-:.)=]?\s+([^\s,;:]+)", re.IGNORECASE)
_SURELY_ROWS = 8  # so many lines of numbers together are no title


class Shape(NamedTuple):
    skip: int  # lines before the rows
    separator: str
    names: list[str]
    header: int | None  # its line


def fields(line: str, separator: str) -> list[str]:
    line = line.strip("\r\n")
    line = " ".join(line.split()) if separator == " " else line
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def names_in(line: str, separator: str) -> list[str]:
    line = line.lstrip("#%")
    if separator == " ":  # `JD (days)` is one name
        line = re.sub(r"\s+([(\[]\S*[)\]])", r"\1", line)
    return fields(line, separator)


def count_numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _of_numbers(line: str) -> tuple[str, int] | None:
    """The separator and width of a line that could be a row of a light curve."""
    if line.lstrip().startswith(("#", "%")):
        return None
    best, most = None, 1
    for separator in _SEPARATORS:
        if separator in line or separator == " ":
            cells = fields(line, separator)
            # A comma after any other separator is a decimal one.
            if (count := count_numbers(cells)) > most and not (best and separator == ","):
                best, most = (separator, len(cells)), count
    return best


def _as_header(line: str, layout: Layout) -> tuple[tuple[bool, int, bool], str, list[str]]:
    """The reading of a line that explains the most columns, and how well it does."""
    readings = []
    for separator in _SEPARATORS:
        if separator in line or separator == ",":
            names = names_in(line, separator)
            chosen = {} if any(map(_DECIMAL.fullmatch, names)) else layout.choose(names)
            # One long name may mention both the time and the magnitude.
            distinct = len({own[0] for own in chosen.values()})
            is_whole = distinct >= max(len(layout.required) - (len(names) > 2), 1)
            score = is_whole and not layout.missing(chosen), distinct, separator != " "
            readings.append((score, separator, names))
    return max(readings, key=lambda reading: (reading[0], len(reading[2])))


def _separator_under(line: str, separator: str, names: list[str], of_numbers: bool) -> str | None:
    """How a line parts into a row for these names, if it does."""
    cells = fields(line, separator)
    if line.count('"') % 2 and not line.startswith("#"):  # a cell goes on in the next line
        return separator
    if not any(cells) or (of_numbers and not any(re.match(r"[-+<>.]?\d", cell) for cell in cells)):
        return None
    if line.startswith("#") and (len(cells) != len(names) or count_numbers(cells) < 2):
        return None
    if separator == " ":  # where a title has as many words as it likes
        fits = len(cells) == len(names) and (count_numbers(cells) > 1 or not of_numbers)
        return separator if fits else None
    if len(cells) == 1 and len(names) > 1:  # ZTF's forced photometry has commas only in its header
        return " " if of_numbers and len(fields(line, " ")) == len(names) else None
    return separator


def _are_units(cells: list[str]) -> bool:
    return all(
        re.fullmatch(r"(?i)|-+|[(\[].*|[dhs]|days?|min|yr|m?mag|deg|[mun]?jy", c) for c in cells
    )


def _unnamed(lines: list[str], first: int, separator: str, width: int, layout: Layout) -> Shape:
    """For rows of numbers under no line that has all the names."""
    above = [
        n for n in range(first) if lines[n].strip() and not RULE.fullmatch(lines[n].strip("#\n"))
    ]
    for number in sorted(above[-2:], key=lambda n: (_are_units(names_in(lines[n], separator)), -n)):
        names = names_in(lines[number], separator)
        is_comment = lines[number].startswith("#")
        if (
            abs(len(names) - width) <= (separator != " ")
            and len(names) > 1
            and not count_numbers(names)
            and (not is_comment or "time" in layout.choose(names))
        ):
            return Shape(first, separator, names, number)
    listed = {int(m[1]): m[2] for line in lines[:first] if (m := _NUMBERED.match(line))}
    if set(listed) == set(range(1, width + 1)):
        return Shape(first, separator, [listed[n + 1] for n in range(width)], first)
    return Shape(first, separator, [f"col{n + 1}" for n in range(width)], None)


def find_shape(lines: list[str], layout: Layout) -> Shape:
    """The last line that has the names which `layout` needs, above a row that fits it."""
    of_numbers = "time" in layout.names
    headers: list[tuple[int, str, list[str]]] = []
    partial, best = Shape(1, ",", [""], 0), (False, -1, False)
    numeric: list[tuple[int, tuple[str, int]]] = []
    for number, line in enumerate(lines):
        if not line.strip() or RULE.fullmatch(line.strip()):
            continue
        for at, separator, names in reversed(headers[-3:]):
            own = _separator_under(line, separator, names, of_numbers)
            if own and (of_numbers or not _as_header(line, layout)[0][0]):
                # Rows with a fault of their own may lie between, and are counted later.
                rows = [n for n, _ in numeric if n > at]
                return Shape(min([number, *rows]), own, names, at)
        if of_numbers and (shape := _of_numbers(line)):
            numeric.append((number, shape))
            if Counter(own for _, own in numeric[-2 * _SURELY_ROWS :])[shape] >= _SURELY_ROWS:
                break
            if any(map(_DECIMAL.fullmatch, fields(line, shape[0]))):
                continue
        score, separator, names = _as_header(line, layout)
        if score[0]:
            headers.append((number, separator, names))
        if score > best or (score[0] and score[2] >= best[2]):
            partial, best = Shape(number + 1, separator, names, number), score
    if not numeric:
        return partial
    ((usual, _),) = Counter(own for _, own in numeric[-_SURELY_ROWS:]).most_common(1)
    first = next(number for number, own in numeric if own == usual)
    if best[0] and partial.separator != " ":  # its rows do not fit, which parsing will report
        return partial
    return _unnamed(lines, first, *usual, layout)
