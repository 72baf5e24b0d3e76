from snakemake.utils import min_version

from twinlight.core.project import PROJECT

min_version("9.27")


configfile: PROJECT.joinpath("config", "config.yaml")
configfile: PROJECT.joinpath("config", "archives.yaml")


include: "workflow/rules/common.smk"
include: "workflow/rules/targets.smk"
include: "workflow/rules/stages.smk"


onstart:
    BRIDGE.start()


onsuccess:
    BRIDGE.succeed()


onerror:
    BRIDGE.fail()
