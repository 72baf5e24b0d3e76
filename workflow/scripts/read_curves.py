from twinlight.curves.cache import write_cache
from twinlight.curves.read import Reading
from twinlight.pipeline.job import job

with job(globals()) as rule:
    reading = Reading(rule.params.place, rule.params.columns)
    write_cache(
        reading.batches(), rule.output.curves, file=rule.params.place, problems=reading.problems
    )
