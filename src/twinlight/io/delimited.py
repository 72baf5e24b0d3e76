"""Text tables as people save them: any common separator, a preamble, and perhaps no header."""

import csv
import re
import warnings
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple, TextIO

import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.io.columns import Layout

TEXT_ROLES = {"source_id", "band", "class", "class_mid", "class_broad", "split"}
_HEADER_SEARCH_LINES = 500
_SEPARATORS = (",", ";", "\t", "|", " ")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_COMMENT = r"#(\s|#|$)|```|:?-{3,}:?$"  # and a Markdown table's fence and rule
_FOOTER = re.compile(r"(grand )?total:?|sum|mean|average", re.IGNORECASE)


class _Shape(NamedTuple):
    skip: int  # lines before the rows
    separator: str
    names: list[str]


def _fields(line: str, separator: str) -> list[str]:
    line = line.strip("\r\n").lstrip("#")
    line = " ".join(line.split()) if separator == " " else line
    fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [field.strip() for field in fields]


def _numbers_only(line: str) -> tuple[str, int] | None:
    """The separator and width of a line that is mostly numbers."""
    for separator in (";", "\t", "|", " ", ","):  # the comma last, as it may be a decimal one
        cells = _fields(line, separator)
        count = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        if count >= max(2, len(cells) / 2) and not line.lstrip().startswith("#"):
            return separator, len(cells)
    return None


def _is_header(line: str, layout: Layout, overrides: Mapping[str, str]) -> bool:
    choices = (layout.choose(_fields(line, separator), overrides) for separator in _SEPARATORS)
    return any(chosen and not layout.missing(chosen, overrides) for chosen in choices)


def _find_shape(
    lines: list[str], layout: Layout, overrides: Mapping[str, str]
) -> tuple[_Shape, bool]:
    """Where the rows are and what explains the most columns, and whether that is a header."""
    best, best_score = _Shape(0, ",", [""]), (False, -1, False, 0)
    previous = ""
    for number, line in enumerate(lines):
        if numeric := _numbers_only(line):
            separator, width = numeric
            # A comment that only mentions time and magnitude is not their header.
            in_comment = lines[best.skip - 1].startswith("#") and best.separator == " "
            is_prose = in_comment and width != len(best.names)
            if best_score[0] and not is_prose:
                # ZTF's forced photometry has commas in its header and spaces in its rows.
                differs = len(_fields(line, best.separator)) == 1 and width == len(best.names)
                return best._replace(separator=separator) if differs else best, True
            # A title may be mostly numbers too, such as a position.
            if any(
                _numbers_only(own) != numeric and _is_header(own, layout, overrides)
                for own in lines[number + 1 : number + 6]
            ):
                continue
            if len(names := _fields(previous, separator)) == width and previous[0] != "#":
                return _Shape(number, separator, names), True
            if best_score[1] < 2 or is_prose:
                names = [f"col{place + 1}" for place in range(width)]
                return _Shape(number, separator, names), False
        for separator in _SEPARATORS:
            fields = _fields(line, separator)
            if separator != "," and len(fields) < 2:
                continue
            chosen = layout.choose(fields, overrides)
            complete = not layout.missing(chosen, overrides)
            # A title may mention the columns too, but as prose; and the real header comes later.
            score = (complete, len(chosen), separator != " ", number if complete else len(fields))
            if score > best_score:
                best, best_score = _Shape(number + 1, separator, fields), score
        cells = _fields(line, best.separator)
        is_row = number >= best.skip and len(cells) >= len(best.names) and any(cells)
        if best_score[0] and is_row and not line.startswith("#"):
            break
        previous = line if line.strip() else previous
    return best, True


def _past_units(
    lines: list[str], shape: _Shape, chosen: dict[str, str]
) -> tuple[_Shape, dict[str, str]]:
    """Skip a row of units under the header, and add the time's to its name."""
    cells = _fields("".join(lines[shape.skip : shape.skip + 1]), shape.separator)
    if len(cells) != len(shape.names) or any(re.match(r"[-+<>.]?\d", cell) for cell in cells):
        return shape, chosen
    names, place = list(shape.names), shape.names.index(chosen["time"])
    if unit := re.fullmatch(r"[(\[]?([a-zA-Z]+)[)\]]?", cells[place]):
        names[place] += f" ({unit[1]})"
    return _Shape(shape.skip + 1, shape.separator, names), chosen | {"time": names[place]}


def _rows_only(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Without empty rows, comments, the headers of joined files and a row of totals."""
    lead = 0 if names[0] or len(names) == 1 else 1  # a Markdown table starts with a bar
    first = table[lead]
    if pd.api.types.is_numeric_dtype(first) and not first.hasnans:
        return table
    keep = table.notna().any(axis=1).to_numpy(copy=True)
    for column in {0, lead}:
        codes, distinct = pd.factorize(table[column], use_na_sentinel=False)
        cells = [str(cell).strip() for cell in distinct]
        is_row = [not re.match(_COMMENT, cell) and cell != names[lead] for cell in cells]
        keep &= pd.Series(is_row, dtype=bool).to_numpy()[codes]
    table = table if keep.all() else table[keep]
    if len(table) > 1 and _FOOTER.fullmatch(str(table[lead].iloc[-1]).strip()):
        return table[:-1]
    return table


def _ends_a_line(file: TextIO) -> bool:
    """Whether a file that has been read to its end closes with a line break or a separator."""
    file.buffer.seek(file.buffer.tell() - 1)
    return file.buffer.read() in b"\r\n,;\t|"


def text_chunks(
    file: TextIO, name: object, layout: Layout, overrides: Mapping[str, str], rows: int
) -> Iterator[tuple[pd.DataFrame, dict[str, str]]]:
    """A table `rows` at a time with one column a role, and each role's own name."""
    lines = list(islice(file, _HEADER_SEARCH_LINES))
    if not "".join(lines).strip():
        raise TwinlightError(f"{name} is empty.")
    shape, has_header = _find_shape(lines, layout, overrides)

    def parse(text: set[int], size: int) -> Iterator[pd.DataFrame]:
        file.seek(0)
        for _ in range(shape.skip):
            file.readline()
        chunks = pd.read_csv(
            file,
            sep=r"\s+" if shape.separator == " " else shape.separator,
            names=range(len(shape.names)),
            index_col=False,
            dtype=dict.fromkeys(text, object),
            keep_default_na=False,
            na_values=[""],
            skipinitialspace=True,
            low_memory=False,
            chunksize=size,
        )
        while True:
            with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
                if (table := next(chunks, None)) is None:  # the warning is of cutting long rows
                    return
            yield _rows_only(table, shape.names)

    if not has_header and not {"time", "mag", "flux"} & set(overrides):
        start = next(parse(set(), _HEADER_SEARCH_LINES)).set_axis(shape.names, axis=1)
        overrides = layout.guess(start) | dict(overrides)
    chosen = layout.resolve(shape.names, overrides, name if has_header else f"{name} (no header)")
    if "time" in chosen and has_header:
        shape, chosen = _past_units(lines, shape, chosen)
    places = {role: shape.names.index(own) for role, own in chosen.items()}

    def by_role(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
        # For a small file, building a new frame from these columns costs as much as parsing.
        table = table.take(list(places.values()), axis=1)
        table.columns = pd.Index(places, object)
        return table, chosen

    chunks = parse({places[role] for role in TEXT_ROLES & set(places)}, rows)
    table = next(chunks)
    for following in chunks:
        yield by_role(table)
        table = following
    # A download that stopped within a line leaves a number with digits missing.
    last = list(table[len(shape.names) - 1].array[-2:].isna())
    if last == [False, True] and "time" in chosen and not _ends_a_line(file):
        raise TwinlightError(
            f"{name} stops in the middle of a line, so it was cut short. Download it again, or "
            "delete that line."
        )
    yield by_role(table)
