"""The commands that give a table: `embed`, `classify`, `similar`, `outliers` and `audit`."""

import logging
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import pandas as pd

import twinlight
from twinlight.curves.listing import list_files
from twinlight.errors import TwinlightError
from twinlight.explore.embeddings import embedding_file
from twinlight.tables import write_csv, write_parquet
from twinlight.training.saved import vectors_of

_PRINTED_ROWS = 30

log = logging.getLogger(__name__)


def _reasons_file(out: Path) -> Path:
    return out.with_name(f"{out.name}.dropped.csv")


def _protect(out: Path, options: Namespace) -> None:
    places = [
        *options.curves,
        *(getattr(options, name, None) for name in ("labels", "to", "model")),
    ]
    inputs = [Path(options.model or ".", "model.json")]
    for place in filter(None, places):
        with suppress(TwinlightError):  # an id, a bundled model, or a mistake that reading reports
            file = embedding_file(place)  # of a run's folder, only this and the model are read
            inputs += [file, *file.parent.glob("model/*")] if file else list_files(place)
    existing = [path for path in (out, _reasons_file(out)) if path.exists()]
    if out.is_dir() or any(
        path.samefile(file) for path in existing for file in inputs if file.exists()
    ):
        raise TwinlightError(
            f"--out {out} is a folder or one of the inputs. Name a file apart from the inputs."
        )


def _write(table: pd.DataFrame, out: Path) -> None:
    suffix = out.suffix.lower()
    if suffix in (".parquet", ".pq") or ("embedding" in table and suffix != ".csv"):
        write_parquet(table, out)
    elif "embedding" in table:
        write_csv(
            table.drop(columns="embedding").join(pd.DataFrame(vectors_of(table)).add_prefix("e")),
            out,
        )
    else:
        write_csv(table, out)


def main(options: Namespace) -> int:
    if options.out:
        _protect(options.out, options)
    own = {name: getattr(options, name) for name in ("labels", "to", "count") if name in options}
    table = getattr(twinlight, options.command)(
        options.curves[0] if len(options.curves) == 1 else options.curves,
        model=options.model,
        band=options.band,
        columns=dict(options.column),
        threads=options.cores,
        **own,
    )
    dropped, trained_on = table.attrs.pop("dropped", {}), table.attrs.get("trained_on", {})
    origin = (
        "SIMULATED data" if trained_on.get("simulated") else trained_on.get("name", "unknown data")
    )
    if not options.out:
        print(table[: own.get("count") or _PRINTED_ROWS].to_string(index=False))
        log.info(
            "%d rows in all, from a model trained on %s. --out saves them.", len(table), origin
        )
        return 0
    _write(table, options.out)
    if dropped:
        write_csv(
            pd.DataFrame(dropped.items(), columns=["source_id", "reason"]),
            _reasons_file(options.out),
        )
        log.warning("%s lists what was left out.", _reasons_file(options.out))
    else:
        _reasons_file(options.out).unlink(missing_ok=True)
    log.info("Wrote %d rows to %s, from a model trained on %s.", len(table), options.out, origin)
    return 0
