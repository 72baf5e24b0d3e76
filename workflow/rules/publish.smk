# The short names, such as results/table2.csv, are copies from the dataset now configured.
COPIED_FROM = {
    "model/weights.safetensors": configured("models/main/weights.safetensors"),
    "model/model.json": configured("models/main/model.json"),
    "model/classifier.safetensors": configured("models/main/classifier.safetensors"),
    "history.csv": configured("models/main/history.csv"),
    "embeddings.parquet": configured("embeddings/main.parquet"),
    "dropped.csv": f"{clean_folder(CONFIG.dataset)}/dropped.csv",
    "report.html": configured("report.html"),
    "falco/model/weights.safetensors": main_falco(KEPLER, "models/{}/weights.safetensors"),
    "falco/model/model.json": main_falco(KEPLER, "models/{}/model.json"),
    **{
        f"falco/model/{name}.safetensors": f"{RESULTS}/{KEPLER}/falco/heads/{name}.safetensors"
        for name in ("classifier", "logg", "flare")
    },
    "falco/embeddings.parquet": main_falco(KEPLER, "embeddings/all/{}.parquet"),
}
for dataset, folder, tables, figures in (
    (CONFIG.dataset, "", [*TABLES, "table2"], FIGURES),
    (KEPLER, "falco/", [*FALCO_TABLES, "logg", "dropped"], FALCO_FIGURES),
):
    for name in (
        *expand("{table}.csv", table=[*tables, "comparison"]),
        *expand("{figure}.{suffix}", figure=figures, suffix=["png", "pdf"]),
    ):
        COPIED_FROM[folder + name] = f"{RESULTS}/{dataset}/{folder}{name}"


rule publish_result:
    input:
        result=lambda w: COPIED_FROM[w.name],
        companion=weights_beside,
    output:
        published="<published>{name}",
    log:
        configured("logs/publish_result/{name}.log"),
    wildcard_constraints:
        name=any_of(COPIED_FROM),
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "cp {input.result:q} {output.published:q} 2>{log:q}"


rule model:
    """The saved model's folder, by its own name."""
    input:
        "<published>model/model.json",


rule falco_app:
    """What `twinlight serve` needs of FALCO: the model, its heads and the embeddings."""
    input:
        falco_app_targets,
