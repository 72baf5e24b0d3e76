rule fit_heads:
    """Table 6's MLPs for class, in both schemes, and for log g."""
    input:
        embeddings="<results>/{dataset}/falco/embeddings/tasks/{gpt}.parquet",
        stars="<results>/{dataset}/falco/stars.parquet",
    output:
        predictions="<results>/{dataset}/falco/predictions/{gpt}.parquet",
    log:
        "<results>/{dataset}/logs/fit_heads/{gpt}.log",
    benchmark:
        "<results>/{dataset}/benchmarks/fit_heads/{gpt}.tsv"
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        mem_mb=16000,
        runtime=240,
    params:
        heads=falco_setting("heads"),
        code=code_digest("fit_heads"),
    script:
        "../scripts/fit_heads.py"


rule find_flares:
    """Table 6's flare MLP, on each window's embedding and on its raw values."""
    input:
        prepared="<results>/{dataset}/falco/prepared",
        stars="<results>/{dataset}/falco/stars.parquet",
        flares="<results>/{dataset}/falco/flares.parquet",
        model=of_main_falco("models/{}/model.json"),
    output:
        predictions="<results>/{dataset}/falco/flare_predictions.parquet",
        counts="<results>/{dataset}/falco/flare_counts.json",
        head="<results>/{dataset}/falco/heads/flare.safetensors",
    log:
        "<results>/{dataset}/logs/find_flares.log",
    benchmark:
        "<results>/{dataset}/benchmarks/find_flares.tsv"
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        mem_mb=64000,
        runtime=720,
        gpu=GPUS,
    params:
        heads=falco_setting("heads"),
        code=code_digest("find_flares"),
    script:
        "../scripts/find_flares.py"


rule fit_rivals:
    """The same tasks on raw windows (Sect. 5.1) and on power spectra."""
    input:
        prepared="<results>/{dataset}/falco/prepared",
        stars="<results>/{dataset}/falco/stars.parquet",
        embeddings=of_main_falco("embeddings/tasks/{}.parquet"),
    output:
        predictions="<results>/{dataset}/falco/rival_predictions.parquet",
    log:
        "<results>/{dataset}/logs/fit_rivals.log",
    benchmark:
        "<results>/{dataset}/benchmarks/fit_rivals.tsv"
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        mem_mb=16000,
        runtime=240,
    params:
        heads=falco_setting("heads"),
        window=lambda w: stages_of(w).falco.network.window,
        code=code_digest("fit_rivals"),
    script:
        "../scripts/fit_rivals.py"


rule list_logg:
    """The log g catalogue: an estimate for every star."""
    input:
        embeddings=of_main_falco("embeddings/all/{}.parquet"),
        stars="<results>/{dataset}/falco/stars.parquet",
    output:
        table="<results>/{dataset}/falco/logg.csv",
        head="<results>/{dataset}/falco/heads/logg.safetensors",
    log:
        "<results>/{dataset}/logs/list_logg.log",
    benchmark:
        "<results>/{dataset}/benchmarks/list_logg.tsv"
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        mem_mb=16000,
        runtime=240,
    params:
        heads=falco_setting("heads"),
        label=lambda w: CONFIG.label(w.dataset),
        code=code_digest("list_logg"),
    script:
        "../scripts/list_logg.py"


rule project_stars:
    """UMAPs of raw windows and of embeddings, for class and for log g."""
    input:
        prepared="<results>/{dataset}/falco/prepared",
        stars="<results>/{dataset}/falco/stars.parquet",
        embeddings=of_main_falco("embeddings/tasks/{}.parquet"),
    output:
        maps="<results>/{dataset}/falco/maps.parquet",
    log:
        "<results>/{dataset}/logs/project_stars.log",
    benchmark:
        "<results>/{dataset}/benchmarks/project_stars.tsv"
    conda:
        ENVIRONMENT
    params:
        umap=setting("umap"),
        window=lambda w: stages_of(w).falco.network.window,
        code=code_digest("project_stars"),
    script:
        "../scripts/project_stars.py"


rule fit_star_classifier:
    """The model's own classifier, on the labelled stars outside the test split."""
    input:
        embeddings=of_main_falco("embeddings/all/{}.parquet"),
        stars="<results>/{dataset}/falco/stars.parquet",
    output:
        classifier="<results>/{dataset}/falco/heads/classifier.safetensors",
    log:
        "<results>/{dataset}/logs/fit_star_classifier.log",
    benchmark:
        "<results>/{dataset}/benchmarks/fit_star_classifier.tsv"
    conda:
        ENVIRONMENT
    params:
        code=code_digest("fit_star_classifier"),
    script:
        "../scripts/fit_star_classifier.py"
