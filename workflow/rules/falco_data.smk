rule simulate_kepler:
    """A small Kepler field, with classes, log g and flares."""
    output:
        curves=directory("<results>/{dataset}/curves"),
        labels="<results>/{dataset}/labels.parquet",
        flares="<results>/{dataset}/flares.parquet",
    log:
        "<results>/{dataset}/logs/simulate_kepler.log",
    benchmark:
        "<results>/{dataset}/benchmarks/simulate_kepler.tsv"
    wildcard_constraints:
        dataset=datasets_with("simulate_kepler"),
    conda:
        ENVIRONMENT
    params:
        simulate=lambda w: dataset_of(w).simulate_kepler.model_dump(),
        code=code_digest("simulate_kepler"),
    script:
        "../scripts/simulate_kepler.py"


rule prepare_quarters:
    """MAD scaling, the length cut and interpolation (FALCO, Sect. 2.4)."""
    input:
        curves="<results>/{dataset}/curves",
    output:
        prepared=directory("<results>/{dataset}/falco/prepared"),
        segments="<results>/{dataset}/falco/segments.parquet",
        dropped="<results>/{dataset}/falco/dropped.csv",
    log:
        "<results>/{dataset}/logs/prepare_quarters.log",
    benchmark:
        "<results>/{dataset}/benchmarks/prepare_quarters.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=8000,
        runtime=720,
    params:
        prepare=falco_setting("prepare"),
        quarters=lambda w: dataset_of(w).kepler and len(set(dataset_of(w).kepler.quarters)),
        code=code_digest("prepare_quarters"),
    script:
        "../scripts/prepare_quarters.py"


checkpoint split_stars:
    """Each star's labels and role, and the tasks that they support (Sects. 2.2, 2.3)."""
    input:
        unpack(kepler_label_files),
        segments="<results>/{dataset}/falco/segments.parquet",
    output:
        stars="<results>/{dataset}/falco/stars.parquet",
        flares="<results>/{dataset}/falco/flares.parquet",
        facts="<results>/{dataset}/falco/facts.json",
    log:
        "<results>/{dataset}/logs/split_stars.log",
    benchmark:
        "<results>/{dataset}/benchmarks/split_stars.tsv"
    conda:
        ENVIRONMENT
    params:
        seed=lambda w: stages_of(w).split.seed,
        stamp=lambda w: file_stamp(dataset_of(w).flares),
        code=code_digest("split_stars"),
    script:
        "../scripts/split_stars.py"
