checkpoint describe_dataset:
    """Counts by band and class, which decide the targets that the dataset supports."""
    input:
        curves="<results>/{dataset}/curves",
        split="<results>/{dataset}/split.parquet",
    output:
        facts="<results>/{dataset}/facts.json",
    log:
        "<results>/{dataset}/logs/describe_dataset.log",
    benchmark:
        "<results>/{dataset}/benchmarks/describe_dataset.tsv"
    conda:
        ENVIRONMENT
    params:
        preprocess=setting("preprocess"),
        code=code_digest("describe_dataset"),
    script:
        "../scripts/describe_dataset.py"


rule measure_properties:
    """Each source's light-curve properties (Sect. 3.4.3) and hand-crafted features."""
    input:
        curves="<results>/{dataset}/clean/main/curves",
    output:
        properties="<results>/{dataset}/properties.parquet",
    log:
        "<results>/{dataset}/logs/measure_properties.log",
    benchmark:
        "<results>/{dataset}/benchmarks/measure_properties.tsv"
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        mem_mb=6000,
        runtime=240,
    params:
        periodogram=setting("periodogram"),
        code=code_digest("measure_properties"),
    script:
        "../scripts/measure_properties.py"


rule recover_periods:
    """GLS periods against reference periods, raw and at each grid width (Appendix C)."""
    input:
        curves="<results>/{dataset}/curves",
        labels="<results>/{dataset}/labels.parquet",
    output:
        periods="<results>/{dataset}/periods.parquet",
    log:
        "<results>/{dataset}/logs/recover_periods.log",
    benchmark:
        "<results>/{dataset}/benchmarks/recover_periods.tsv"
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        mem_mb=6000,
        runtime=240,
    params:
        preprocess=setting("preprocess"),
        periodogram=setting("periodogram"),
        widths=lambda w: list(stages_of(w).sweeps.grid_widths_mag),
        code=code_digest("recover_periods"),
    script:
        "../scripts/recover_periods.py"


rule project_embeddings:
    """The UMAP that every map is drawn on."""
    input:
        embeddings="<results>/{dataset}/embeddings/main.parquet",
    output:
        map="<results>/{dataset}/map.parquet",
    log:
        "<results>/{dataset}/logs/project_embeddings.log",
    benchmark:
        "<results>/{dataset}/benchmarks/project_embeddings.tsv"
    conda:
        ENVIRONMENT
    params:
        umap=setting("umap"),
        code=code_digest("project_embeddings"),
    script:
        "../scripts/project_embeddings.py"
