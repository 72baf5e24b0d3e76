# What a user asks for by name. src/twinlight/workflow/names.py says what each group holds.
for group in GROUPS:

    rule:
        name:
            group
        default_target: group == "main"
        input:
            str(BRIDGE.run.manifest),


rule short_name:
    """A file such as results/table2.csv. It has no work of its own, as publish_results writes it."""
    input:
        ancient(str(BRIDGE.run.manifest)),
    output:
        str(BRIDGE.run.published / "{name}"),
    wildcard_constraints:
        name=BRIDGE.short_names(),


rule kepler_labels:
    """The catalogues that label Kepler's stars."""
    input:
        BRIDGE.label_tables(),


rule sky:
    """The bundled model, made again from the labelled surveys in the folder `surveys`."""
    input:
        BRIDGE.bundled("sky"),


rule kepler:
    """The bundled model for space photometry, made again from the stars in the folder `surveys`."""
    input:
        BRIDGE.bundled("kepler"),


rule publish_results:
    """The short names, all at once, when all that was asked for has been made."""
    input:
        BRIDGE.to_publish,
    output:
        update(str(BRIDGE.run.manifest)),
    log:
        BRIDGE.publishing_log(),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        library=BRIDGE.library,
    script:
        "../scripts/run_job.py"
