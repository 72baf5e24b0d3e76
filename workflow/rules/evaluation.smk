rule probe_embeddings:
    """Both probes at each class level, fitted on train plus validation and scored on test."""
    input:
        embeddings="<results>/{dataset}/embeddings/main.parquet",
        split="<results>/{dataset}/split.parquet",
        hierarchy=hierarchy_of,
    output:
        predictions="<results>/{dataset}/predictions.parquet",
        table="<results>/{dataset}/table2.csv",
    log:
        "<results>/{dataset}/logs/probe_embeddings.log",
    benchmark:
        "<results>/{dataset}/benchmarks/probe_embeddings.tsv"
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        mem_mb=8000,
        runtime=240,
    params:
        probe=setting("probe"),
        label=lambda w: CONFIG.label(w.dataset),
        stamp=lambda w: file_stamp(hierarchy_of(w)),
        code=code_digest("probe_embeddings"),
    script:
        "../scripts/probe_embeddings.py"


rule cross_validate:
    """Both probes on one variant, by five-fold cross-validation on train and validation."""
    input:
        embeddings="<results>/{dataset}/embeddings/{variant}.parquet",
        split="<results>/{dataset}/split.parquet",
        hierarchy=hierarchy_of,
    output:
        predictions="<results>/{dataset}/cv/{variant}.parquet",
    log:
        "<results>/{dataset}/logs/cross_validate/{variant}.log",
    benchmark:
        "<results>/{dataset}/benchmarks/cross_validate/{variant}.tsv"
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        mem_mb=8000,
        runtime=480,
    params:
        probe=setting("probe"),
        stamp=lambda w: file_stamp(hierarchy_of(w)),
        code=code_digest("cross_validate"),
    script:
        "../scripts/cross_validate.py"


rule probe_bands:
    """LR on each band's embeddings and on their concatenations (Sect. 4.4)."""
    input:
        embeddings=lambda w: list(plan_of(w).band_embeddings().values()),
        split="<results>/{dataset}/split.parquet",
        hierarchy=hierarchy_of,
    output:
        predictions="<results>/{dataset}/band_predictions.parquet",
    log:
        "<results>/{dataset}/logs/probe_bands.log",
    benchmark:
        "<results>/{dataset}/benchmarks/probe_bands.tsv"
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    params:
        probe=setting("probe"),
        stamp=lambda w: file_stamp(hierarchy_of(w)),
        bands=lambda w, input: facts_of(w.dataset)["compared_bands"],
        code=code_digest("probe_bands"),
    script:
        "../scripts/probe_bands.py"


rule probe_rivals:
    """The same split and probes on the untrained network and on hand-crafted features."""
    input:
        untrained="<results>/{dataset}/embeddings/untrained.parquet",
        properties="<results>/{dataset}/properties.parquet",
        split="<results>/{dataset}/split.parquet",
        hierarchy=hierarchy_of,
    output:
        predictions="<results>/{dataset}/rival_predictions.parquet",
    log:
        "<results>/{dataset}/logs/probe_rivals.log",
    benchmark:
        "<results>/{dataset}/benchmarks/probe_rivals.tsv"
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        mem_mb=8000,
        runtime=480,
    params:
        probe=setting("probe"),
        stamp=lambda w: file_stamp(hierarchy_of(w)),
        code=code_digest("probe_rivals"),
    script:
        "../scripts/probe_rivals.py"
