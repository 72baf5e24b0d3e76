"""The unit, the IVOA content descriptor and the meaning of each column that twinlight writes."""

from typing import NamedTuple


class Meaning(NamedTuple):
    description: str
    unit: str = ""
    ucd: str = ""


MEANINGS = {
    "source_id": Meaning("The source, as the light curves name it", ucd="meta.id;meta.main"),
    "class": Meaning("The class; or constant, or unknown", ucd="src.class"),
    "probability": Meaning(
        "Of nearest_class, if the source is of a known class", ucd="stat.probability"
    ),
    "nearest_class": Meaning("The likeliest class, even for an unknown source"),
    "family": Meaning("That of nearest_class, such as RR Lyrae; from the model sky"),
    "family_probability": Meaning("Of all the family's classes together", ucd="stat.probability"),
    "novelty": Meaning("Above 1 if unlike the labelled sources"),
    "vsx_type": Meaning("The class as VSX writes it"),
    "ra": Meaning("Right ascension, as given", "deg", "pos.eq.ra;meta.main"),
    "dec": Meaning("Declination, as given", "deg", "pos.eq.dec;meta.main"),
    "variability": Meaning("constant, periodic or aperiodic", ucd="src.var"),
    "variability_probability": Meaning("Of that verdict", ucd="stat.probability"),
    "period": Meaning("The period; a binary's whole orbit", "d", "time.period"),
    "period_error": Meaning("One standard error, within its peak", "d", "stat.error;time.period"),
    "second_period": Meaning("The runner-up", "d", "time.period"),
    "false_alarm": Meaning(
        "The chance that noise, white or red, gives so good a period", ucd="stat.probability"
    ),
    "epoch": Meaning(
        "Of primary minimum if eclipsing, else of maximum; in time_system", "d", "time.epoch"
    ),
    "time_system": Meaning("That of the light curve"),
    "amplitude": Meaning("Of the signal, from peak to peak", "mag", "src.var.amplitude"),
    "scatter": Meaning("About the fold, or else from point to point", "mag", "stat.stdev"),
    "points": Meaning("The number used", ucd="meta.number"),
    "baseline": Meaning("From the first point to the last", "d", "time.duration"),
    "band": Meaning("The bands used", ucd="instr.bandpass"),
    "flags": Meaning("Warnings and remarks, between spaces", ucd="meta.code"),
    "model": Meaning("The model's training data, and the start of its checksum"),
    "twinlight_version": Meaning("That made this row", ucd="meta.version"),
    "query": Meaning("The source whose neighbour this is"),
    "rank": Meaning("From 1, the nearest"),
    "distance": Meaning("Between the embeddings"),
    "score": Meaning("Higher is odder, or more like the examples"),
    "why": Meaning("How it differs from its neighbours"),
    "neighbours_class": Meaning("The class that its neighbours vote for"),
    "neighbours_share": Meaning("Of the vote, for that class"),
    "own_share": Meaning("Of the vote, for its own class"),
}
BY_PREFIX = {
    "mag_max": Meaning("The signal at its brightest, in the band", "mag", "phot.mag;stat.min"),
    "mag_min": Meaning("The signal at its faintest, in the band", "mag", "phot.mag;stat.max"),
    "mag_mean": Meaning("The mean, in the band", "mag", "phot.mag;stat.mean"),
    "p_": Meaning("The probability of the class", ucd="stat.probability"),
}


def meaning_of(column: str) -> Meaning:
    others = (own for prefix, own in BY_PREFIX.items() if column.startswith(prefix))
    return MEANINGS.get(column) or next(others, Meaning(""))
