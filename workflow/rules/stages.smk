# A rule for each stage of src/twinlight/workflow/stages/, where what goes in and what comes out
# are declared above the function that does the work. `snakemake --list-rules` lists them.
for stage in stages().values():

    rule:
        name:
            stage.name
        input:
            BRIDGE.inputs(stage),
        output:
            *BRIDGE.outputs(stage),
        log:
            BRIDGE.log(stage),
        benchmark:
            BRIDGE.log(stage, "benchmarks")
        wildcard_constraints:
            **BRIDGE.graph.constraints(stage),
        localrule: stage.downloads
        conda:
            ENVIRONMENT
        threads: BRIDGE.threads(stage)
        resources:
            **BRIDGE.resources(stage),
        params:
            library=BRIDGE.library,
        script:
            "../scripts/run_job.py"


BRIDGE.describe_rules()
