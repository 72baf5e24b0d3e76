from twinlight.falco.launch import launch
from twinlight.pipeline.job import job, model_folder

with job(globals()) as rule, model_folder(rule) as (folder, checkpoints):
    settings = {"settings": rule.params.model, "dataset": rule.params.dataset}
    places = dict(rule.input.items()) | {"folder": str(folder), "checkpoints": str(checkpoints)}
    machine = {"threads": rule.threads, "device": rule.config["device"]}
    launch(settings | places | machine, rule.config["ranks"])
