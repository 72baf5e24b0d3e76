rule simulate_curves:
    """A ZTF-like survey of the paper's 14 classes."""
    output:
        curves=directory("<results>/{dataset}/curves"),
        labels="<results>/{dataset}/labels.parquet",
    log:
        "<results>/{dataset}/logs/simulate_curves.log",
    benchmark:
        "<results>/{dataset}/benchmarks/simulate_curves.tsv"
    wildcard_constraints:
        dataset=datasets_with("simulate"),
    conda:
        ENVIRONMENT
    params:
        simulate=lambda w: dataset_of(w).simulate.model_dump(),
        code=code_digest("simulate_curves"),
    script:
        "../scripts/simulate_curves.py"


rule read_curves:
    """The user's files into the sharded cache. `stamp` follows them, however many they are."""
    output:
        curves=directory("<results>/{dataset}/curves"),
    log:
        "<results>/{dataset}/logs/read_curves.log",
    benchmark:
        "<results>/{dataset}/benchmarks/read_curves.tsv"
    wildcard_constraints:
        dataset=datasets_with("curves"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=8000,
        runtime=240,
    params:
        place=lambda w: dataset_of(w).curves,
        columns=setting("columns"),
        stamp=lambda w: file_stamp(dataset_of(w).curves),
        code=code_digest("read_curves"),
    script:
        "../scripts/read_curves.py"


rule read_labels:
    """One row for every source in the cache, with its label if it has one."""
    input:
        curves="<results>/{dataset}/curves",
        table=lambda w: dataset_of(w).labels or [],
        targets=lambda w: rules.plan_downloads.output.targets if dataset_of(w).archive else [],
    output:
        labels="<results>/{dataset}/labels.parquet",
    log:
        "<results>/{dataset}/logs/read_labels.log",
    benchmark:
        "<results>/{dataset}/benchmarks/read_labels.tsv"
    wildcard_constraints:
        dataset=datasets_with("curves", "ztf", "kepler"),
    conda:
        ENVIRONMENT
    params:
        stamp=lambda w: file_stamp(dataset_of(w).labels),
        code=code_digest("read_labels"),
    script:
        "../scripts/read_labels.py"


rule preprocess_curves:
    """Filter, clip, aggregate and cut one band or all (Sect. 2.2.2), and say what was dropped."""
    input:
        curves="<results>/{dataset}/curves",
    output:
        curves=directory("<results>/{dataset}/clean/{variant}/curves"),
        dropped="<results>/{dataset}/clean/{variant}/dropped.csv",
    log:
        "<results>/{dataset}/logs/preprocess_curves/{variant}.log",
    benchmark:
        "<results>/{dataset}/benchmarks/preprocess_curves/{variant}.tsv"
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    params:
        preprocess=setting("preprocess"),
        code=code_digest("preprocess_curves"),
    script:
        "../scripts/preprocess_curves.py"


rule split_sources:
    """The stratified split (Sect. 2.3), shared by every model of a dataset."""
    input:
        curves=clean_curves,
        labels="<results>/{dataset}/labels.parquet",
    output:
        split="<results>/{dataset}/split.parquet",
    log:
        "<results>/{dataset}/logs/split_sources.log",
    benchmark:
        "<results>/{dataset}/benchmarks/split_sources.tsv"
    conda:
        ENVIRONMENT
    params:
        split=setting("split"),
        code=code_digest("split_sources"),
    script:
        "../scripts/split_sources.py"
