"""Text tables as people save them: any common separator, a preamble, and perhaps no header."""

import io
import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

import numpy as np
import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.io.chunk import Chunk, distinct_names
from twinlight.io.columns import Layout
from twinlight.io.header import (
    RULE,
    SEARCHED_LINES,
    Shape,
    count_numbers,
    fields,
    find_shape,
    names_in,
)

TEXT_ROLES = {"source_id", "band", "class", "class_mid", "class_broad", "split"}
_FOOTER = re.compile(r"(grand )?total:?|sum|mean|average|end(_photometry)?:", re.IGNORECASE)
_STATED = {  # in the preamble
    "band": r"\b(?:filter|band|passband)\s*[:=]\s*(\w+)\s*(?:,|$)",
    "source_id": r"^SNID:\s*(\S+)",
}
_MOST_DAMAGED = 0.02  # of the rows; past it, the header is more likely wrong than they are


def _facts(lines: list[str], shape: Shape) -> dict[str, str]:
    """What the lines above the rows say."""
    above = [line for number, line in enumerate(lines[: shape.skip]) if number != shape.header]
    facts = {"preamble": "".join(above)} | ({"headless": "yes"} if shape.header is None else {})
    for fact, pattern in _STATED.items() if above else ():
        if len(found := set(re.findall(pattern, facts["preamble"], re.I | re.M))) == 1:
            facts[fact] = found.pop()
    for line in lines[shape.header + 1 : shape.skip] if shape.header is not None else ():
        units = fields(line.lstrip("#"), shape.separator)
        if len(units) == len(shape.names) and not RULE.fullmatch(line.strip()):
            named = zip(distinct_names(shape.names), units, strict=True)
            facts |= {f"unit:{name}": unit.strip("()[]") for name, unit in named if unit}
    return facts


def _sections(text: str, shape: Shape, names: list[str]) -> Iterator[tuple[list[str], str]]:
    """The rows without comments and rules, under each order of columns that joined files have."""
    lead = [re.escape(name) for name in shape.names if name and not name.endswith(":")]
    doubtful = re.compile(rf"\n[ \t\"|]*(?:#|```|:?---|(?:{'|'.join(lead)})[\"\s,;|]).*")
    kept, start = [], 0
    for match in doubtful.finditer(text := f"\n{text}"):
        line = match[0].strip(" \r\n")
        cells, own = fields(line, shape.separator), names_in(line, shape.separator)
        is_header = sorted(own) == sorted(shape.names)
        is_mark = line.startswith(("#", "```")) or RULE.fullmatch(line)
        # An id may begin like a comment, but the rest of its line is then a row.
        is_row = len(cells) == len(names) and count_numbers(cells[1:]) >= min(len(cells) - 1, 2)
        is_struck_out = re.fullmatch(r"#\s*\d+\.\d+", cells[0])
        if is_header or (is_mark and (is_struck_out or not is_row)):
            kept.append(text[start : match.start()])
            start = match.end()
        if is_header and own != names:
            yield names, "".join(kept)
            kept, names = [], own
    yield names, "".join([*kept, text[start:]])


def _parse(
    text: str, separator: str, names: list[str], as_text: set[str]
) -> tuple[pd.DataFrame, int]:
    """The rows, and the number of lines with too many cells."""
    if '\\"' in text:  # AAVSO's way to quote a quote
        text = re.sub(rf'\\"(?![{separator}\r\n])', '""', text)
    # Rows may end with more separators than their header does, so there are columns to spare.
    first = fields(text[:10_000].lstrip("\n").partition("\n")[0], separator)
    width = max(len(names) + (separator != " " and f"{separator}\n" in text), len(first))
    names, spare = distinct_names(names), [f" {n}" for n in range(len(names), width)]
    with warnings.catch_warnings(record=True, action="always") as complaints:
        table = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if separator == " " else separator,
            names=pd.RangeIndex(width),  # which pandas builds much faster than an index of text
            dtype={names.index(name): object for name in as_text} or None,
            keep_default_na=False,
            na_values=[""],
            skipinitialspace=True,
            low_memory=False,
            on_bad_lines="warn",
        )
    table.columns = pd.Index(names + spare, object)
    skipped = sum(str(own.message).count("Skipping line") for own in complaints)
    if not spare:
        return table, skipped
    is_long = table[spare].notna().any(axis=1)
    return table.loc[~is_long, names], skipped + int(is_long.sum())


def _rows_only(table: pd.DataFrame, is_last: bool) -> pd.DataFrame:
    """Without empty rows and a row of totals."""
    first = table[next(filter(None, table.columns), "")]  # a Markdown table starts with a bar
    if first.dtype.kind in "fi" and np.isfinite(first.to_numpy().sum()):
        return table
    if first.hasnans:
        keep = table.notna().any(axis=1)
        table, first = table[keep], first[keep]
    if is_last and len(table) > 1 and _FOOTER.fullmatch(str(first.iloc[-1]).strip()):
        return table[:-1]
    return table


def _blocks(file: TextIO, start: str, size: int) -> Iterator[tuple[str, bool]]:
    """Whole lines, and whether they are the last."""
    block = start + file.read(max(size - len(start), 0)) + file.readline()
    while following := file.read(size) + file.readline():
        if block.count('"') % 2 and len(block) < 2 * size:  # a cell with a line break in it
            block += following
        else:
            yield block, False
            block = following
    yield block, True


def text_chunks(file: TextIO, name: object, layout: Layout, cells: int) -> Iterator[Chunk]:
    """A table, about so many `cells` at a time."""
    lines = list(islice(file, SEARCHED_LINES))
    if not "".join(lines).strip():
        raise TwinlightError(f"{name} is empty.")
    shape = find_shape(lines, layout)
    facts, body, order = _facts(lines, shape), lines[shape.skip :], shape.names
    names = distinct_names(shape.names)
    chosen = layout.choose(names)
    as_text = {own for role in TEXT_ROLES & set(chosen) for own in chosen[role]}
    for line in body[:1] + body[-1:]:  # `007` is not a number, whatever its column is called
        row = zip(names, fields(line, shape.separator), strict=False)
        as_text |= {own for own, cell in row if re.fullmatch(r"0\d+", cell)}
    size = cells * max(len("".join(body[:20])) // 20, 4) // len(names) + 1
    for block, is_last in _blocks(file, "".join(body), size):
        tables, damaged = [], 0
        for order, text in _sections(block, shape, order):  # noqa: B020 (it holds for the next block)
            table, count = _parse(text, shape.separator, order, as_text)
            tables.append(table)
            damaged += count
        table = tables[0] if len(tables) == 1 else pd.concat(tables, ignore_index=True)
        table = _rows_only(table, is_last)
        if damaged > _MOST_DAMAGED * len(table):
            raise TwinlightError(
                f"{name} has {damaged:,} rows longer than its header ({', '.join(names)[:200]}). "
                "Export it again, with quotes around any cell that holds the separator."
            )
        # A download that stopped within a line leaves a number with digits missing.
        if is_last and "time" in layout.names and block[-1:] not in "\r\n,;\t|":
            widths = [len(fields(own, shape.separator)) for own in block[-5000:].splitlines()[-2:]]
            if widths[-1] < widths[0] == len(names) and not _FOOTER.match(
                block.rpartition("\n")[2]
            ):
                raise TwinlightError(
                    f"{name} stops in the middle of a line, so it was cut short. Download it "
                    "again, or delete that line."
                )
        yield Chunk(table, facts, damaged=damaged)
