import sys

snakemake = globals()["snakemake"]
sys.path.append(snakemake.params.library)  # a conda environment has all but twinlight itself

from twinlight.workflow.script import run_job  # noqa: E402

run_job(snakemake)
