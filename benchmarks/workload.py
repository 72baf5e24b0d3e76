"""Simulated curves of the paper's lengths for the benchmarks, made once and kept in results/."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from timing import process

from twinlight.core.files import AnyPath, replacing, write_json
from twinlight.core.parallel import usable_cores
from twinlight.core.project import PROJECT
from twinlight.core.settings import read_settings
from twinlight.curves.cache import Shards

WORK, THREADS = Path("results/paper_size").absolute(), usable_cores()
PAPER_SIZE = PROJECT / "config/paper_size.yaml"
_SURVEY = read_settings([PAPER_SIZE])["datasets"][WORK.name]["simulate"]
PAPER_SOURCES = _SURVEY["sources"]


def workflow(*words: object, config: AnyPath = PAPER_SIZE) -> tuple[float, float]:
    options = "--snakefile", PROJECT / "Snakefile", "--cores", THREADS
    return process("snakemake", *options, *words, "--configfile", config)


def simulated(sources: int = PAPER_SOURCES) -> Path:
    """The folder with `curves` and `labels.parquet` of a survey of so many."""
    folder = WORK if sources == PAPER_SOURCES else WORK.with_name(f"simulated_{sources}")
    if not (folder / "labels.parquet").exists():
        datasets = {folder.name: {"simulate": _SURVEY | {"sources": sources}}}
        write_json({"datasets": datasets}, config := folder / "config.json")
        workflow(f"results/{folder.name}/curves", config=config)
    return folder


def long_table(
    name: str, sources: float = np.inf, rows: float = np.inf, survey: int = PAPER_SOURCES
) -> Path:
    """A Parquet file of a survey's first so many sources or rows."""
    if not (path := WORK / f"{name}.parquet").exists():
        with replacing(path) as temporary:
            writer = None
            for shard in Shards(simulated(survey) / "curves"):
                if sources <= 0 or rows <= 0:
                    break
                wanted = (np.arange(len(shard)) < sources) & (shard.offsets[:-1] < rows)
                table = pa.Table.from_pandas(shard.select(wanted).to_frame())
                writer = writer or pq.ParquetWriter(temporary, table.schema)
                writer.write_table(table)
                sources, rows = sources - wanted.sum(), rows - len(table)
            writer.close()
    return path


def csv_folder(sources: int) -> Path:
    """One small file a source."""
    if not (folder := WORK / f"{sources}_files").exists():
        with replacing(folder) as temporary:
            temporary.mkdir()
            table = pq.read_table(long_table(str(sources), sources)).to_pandas()
            for source_id, own in table.groupby("source_id"):
                own[["time", "mag", "mag_err"]].to_csv(temporary / f"{source_id}.csv", index=False)
    return folder
