rule fetch_label_table:
    """A catalogue of Kepler stars, from VizieR, a URL or a local file."""
    input:
        file=lambda w: CONFIG.archives.label_tables[w.name].file or [],
    output:
        table="<results>/kepler_labels/{name}.parquet",
    log:
        "<results>/kepler_labels/logs/fetch_label_table/{name}.log",
    benchmark:
        "<results>/kepler_labels/benchmarks/fetch_label_table/{name}.tsv"
    wildcard_constraints:
        name=any_of(CONFIG.archives.label_tables),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        downloads=1,
    params:
        table=lambda w: CONFIG.archives.label_tables[w.name].model_dump(),
        url=CONFIG.archives.vizier.url,
        stamp=lambda w: file_stamp(CONFIG.archives.label_tables[w.name].file),
        code=code_digest("fetch_label_table"),
    script:
        "../scripts/fetch_label_table.py"


rule kepler_labels:
    input:
        expand(rules.fetch_label_table.output.table, name=CONFIG.archives.label_tables),


checkpoint plan_downloads:
    """The sources to download, without duplicates, dealt into shards."""
    input:
        targets=target_list,
    output:
        targets="<results>/{dataset}/download/targets.parquet",
        plan="<results>/{dataset}/download/plan.json",
    log:
        "<results>/{dataset}/logs/plan_downloads.log",
    benchmark:
        "<results>/{dataset}/benchmarks/plan_downloads.tsv"
    wildcard_constraints:
        dataset=datasets_with("ztf", "kepler"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        downloads=1,
    params:
        origin=lambda w: dataset_of(w).archive.model_dump(),
        limit=CONFIG.limit,
        sources_per_job=CONFIG.archives.sources_per_job,
        urls=urls("alerce", "supernovae"),
        stamp=lambda w: file_stamp(dataset_of(w).archive.targets),
        code=code_digest("plan_downloads"),
    script:
        "../scripts/plan_downloads.py"


rule download_curves:
    """One shard. What the archive has sent is kept in cache_dir, and never asked for again."""
    input:
        targets="<results>/{dataset}/download/targets.parquet",
    output:
        curves="<results>/{dataset}/download/shards/{shard}.parquet",
        facts="<results>/{dataset}/download/shards/{shard}.json",
    log:
        "<results>/{dataset}/logs/download_curves/{shard}.log",
    benchmark:
        "<results>/{dataset}/benchmarks/download_curves/{shard}.tsv"
    wildcard_constraints:
        dataset=datasets_with("ztf", "kepler"),
        shard=r"\d+",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        downloads=1,
    params:
        origin=lambda w: dataset_of(w).archive.model_dump(),
        urls=urls("irsa", "mast"),
        kepler_release=CONFIG.archives.mast.data_release,
        code=code_digest("download_curves"),
    script:
        "../scripts/download_curves.py"


rule gather_curves:
    """The shards as one cache, and what became of each target."""
    input:
        curves=downloaded("parquet"),
        facts=downloaded("json"),
        targets="<results>/{dataset}/download/targets.parquet",
    output:
        curves=directory("<results>/{dataset}/curves"),
        outcomes="<results>/{dataset}/downloads.csv",
    log:
        "<results>/{dataset}/logs/gather_curves.log",
    benchmark:
        "<results>/{dataset}/benchmarks/gather_curves.tsv"
    wildcard_constraints:
        dataset=datasets_with("ztf", "kepler"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=6000,
        runtime=240,
    params:
        code=code_digest("gather_curves"),
    script:
        "../scripts/gather_curves.py"


rule match_simbad:
    """SIMBAD's type for every source, by one cross-match."""
    input:
        labels="<results>/{dataset}/labels.parquet",
    output:
        types="<results>/{dataset}/simbad.parquet",
    log:
        "<results>/{dataset}/logs/match_simbad.log",
    benchmark:
        "<results>/{dataset}/benchmarks/match_simbad.tsv"
    wildcard_constraints:
        dataset=datasets_with("simbad"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        downloads=1,
    params:
        simbad=CONFIG.archives.simbad.model_dump(exclude={"connections"}),
        code=code_digest("match_simbad"),
    script:
        "../scripts/match_simbad.py"
