rule pretrain_falco:
    """Next-value pre-training (Sect. 3.2). A killed job goes on from its checkpoint."""
    input:
        prepared="<results>/{dataset}/falco/prepared",
        segments="<results>/{dataset}/falco/segments.parquet",
        stars="<results>/{dataset}/falco/stars.parquet",
    output:
        weights="<results>/{dataset}/falco/models/{gpt}/weights.safetensors",
        description="<results>/{dataset}/falco/models/{gpt}/model.json",
        history="<results>/{dataset}/falco/models/{gpt}/history.csv",
    log:
        "<results>/{dataset}/logs/pretrain_falco/{gpt}.log",
    benchmark:
        "<results>/{dataset}/benchmarks/pretrain_falco/{gpt}.tsv"
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        mem_mb=48_000 * CONFIG.ranks,
        runtime=2880,
        gpu=GPUS * CONFIG.ranks,
    params:
        model=lambda w: model_settings(stages_of(w).falco, w.gpt).model_dump(),
        dataset=lambda w: CONFIG.facts(w.dataset),
        code=code_digest("pretrain_falco"),
    script:
        "../scripts/pretrain_falco.py"


rule embed_stars:
    """One embedding for each star held out for the tasks, or for all stars."""
    input:
        prepared="<results>/{dataset}/falco/prepared",
        stars="<results>/{dataset}/falco/stars.parquet",
        model="<results>/{dataset}/falco/models/{gpt}/model.json",
    output:
        embeddings="<results>/{dataset}/falco/embeddings/{which}/{gpt}.parquet",
    log:
        "<results>/{dataset}/logs/embed_stars/{which}/{gpt}.log",
    benchmark:
        "<results>/{dataset}/benchmarks/embed_stars/{which}/{gpt}.tsv"
    wildcard_constraints:
        which="tasks|all",
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        mem_mb=24000,
        runtime=1440,
        gpu=GPUS,
    params:
        code=code_digest("embed_stars"),
    script:
        "../scripts/embed_stars.py"


rule score_next_value:
    """The model's forecasts of held-out stars, beside two simple ones."""
    input:
        prepared="<results>/{dataset}/falco/prepared",
        segments="<results>/{dataset}/falco/segments.parquet",
        stars="<results>/{dataset}/falco/stars.parquet",
        model=of_main_falco("models/{}/model.json"),
    output:
        losses="<results>/{dataset}/falco/next_value.parquet",
    log:
        "<results>/{dataset}/logs/score_next_value.log",
    benchmark:
        "<results>/{dataset}/benchmarks/score_next_value.tsv"
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        mem_mb=24000,
        runtime=240,
        gpu=GPUS,
    params:
        code=code_digest("score_next_value"),
    script:
        "../scripts/score_next_value.py"
