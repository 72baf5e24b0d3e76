rule train_model:
    """Split-half training (Sect. 3). A killed job goes on from its checkpoint."""
    input:
        curves=clean_curves,
        split="<results>/{dataset}/split.parquet",
    output:
        weights="<results>/{dataset}/models/{variant}/weights.safetensors",
        description="<results>/{dataset}/models/{variant}/model.json",
        history="<results>/{dataset}/models/{variant}/history.csv",
    log:
        "<results>/{dataset}/logs/train_model/{variant}.log",
    benchmark:
        "<results>/{dataset}/benchmarks/train_model/{variant}.tsv"
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        mem_mb=8000,
        runtime=720,
        gpu=GPUS,
    params:
        model=lambda w: stages_of(w).of_model(),
        dataset=lambda w: CONFIG.facts(w.dataset),
        shares_periodograms=lambda w: variants.shares_periodograms(w.variant),
        code=code_digest("train_model"),
    script:
        "../scripts/train_model.py"


rule embed_curves:
    """One embedding per source, from the whole light curve."""
    input:
        curves=clean_curves,
        model=rules.train_model.output.description,
        weights=rules.train_model.output.weights,
        parts=embedding_parts,
    output:
        embeddings="<results>/{dataset}/embeddings/{variant}.parquet",
    log:
        "<results>/{dataset}/logs/embed_curves/{variant}.log",
    benchmark:
        "<results>/{dataset}/benchmarks/embed_curves/{variant}.tsv"
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        mem_mb=6000,
        runtime=240,
        gpu=GPUS * (CONFIG.embedding_jobs == 1),
    params:
        code=code_digest("embed_curves"),
    script:
        "../scripts/embed_curves.py"


rule embed_part:
    """`embed_curves` for some of the shards, if `embedding_jobs` is above one."""
    input:
        curves=clean_curves,
        model=rules.train_model.output.description,
        weights=rules.train_model.output.weights,
    output:
        embeddings=temp("<results>/{dataset}/embeddings/{variant}/{part}.parquet"),
    log:
        "<results>/{dataset}/logs/embed_part/{variant}/{part}.log",
    benchmark:
        "<results>/{dataset}/benchmarks/embed_part/{variant}/{part}.tsv"
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        mem_mb=6000,
        runtime=240,
        gpu=GPUS,
    params:
        code=code_digest("embed_curves"),
    script:
        "../scripts/embed_curves.py"


rule fit_classifier:
    """The model's own classifier, on the labelled sources outside the test split."""
    input:
        curves=clean_curves,
        model="<results>/{dataset}/models/main/model.json",
        embeddings="<results>/{dataset}/embeddings/main.parquet",
        split="<results>/{dataset}/split.parquet",
    output:
        classifier="<results>/{dataset}/models/main/classifier.safetensors",
    log:
        "<results>/{dataset}/logs/fit_classifier.log",
    benchmark:
        "<results>/{dataset}/benchmarks/fit_classifier.tsv"
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        mem_mb=8000,
        runtime=60,
    params:
        code=code_digest("fit_classifier"),
    script:
        "../scripts/fit_classifier.py"
