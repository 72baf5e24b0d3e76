"""The unit, the IVOA content descriptor and the meaning of each column that twinlight writes."""

from collections.abc import Collection
from typing import NamedTuple


class Meaning(NamedTuple):
    description: str
    unit: str = ""
    ucd: str = ""


MEANINGS = {
    "source_id": Meaning("The source, as the light curves name it", ucd="meta.id;meta.main"),
    "class": Meaning("The class; or constant, or unknown", ucd="src.class"),
    "verdict": Meaning("With --verdicts: accepted, relabelled or rejected", ucd="meta.code"),
    "note": Meaning("That was written beside the verdict", ucd="meta.note"),
    "model_class": Meaning("The class before any verdict"),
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
    "logg": Meaning(
        "Of a red giant, in cgs units; from a model with that head", "", "phys.gravity"
    ),
    "logg_error": Meaning("One standard error", "", "stat.error;phys.gravity"),
    "flares": Meaning("How many; empty if they were not looked for", ucd="meta.number"),
    "cadences": Meaning(
        "Measured ones in the model's windows, which may overlap", ucd="meta.number"
    ),
    "points": Meaning("The number used", ucd="meta.number"),
    "baseline": Meaning("From the first point to the last", "d", "time.duration"),
    "band": Meaning("The bands used", ucd="instr.bandpass"),
    "flags": Meaning("Warnings and remarks, between spaces", ucd="meta.code"),
    "model": Meaning("The model's training data, and the start of its checksum"),
    "twinlight_version": Meaning("That made this row", ucd="meta.version"),
    "crossmatch": Meaning("With --crossmatch: known, new, no position or failed", ucd="meta.code"),
    "simbad_name": Meaning("SIMBAD's main name for the source", ucd="meta.id.assoc"),
    "simbad_type": Meaning("SIMBAD's main type", ucd="src.class"),
    "vsx_name": Meaning("VSX's name for the source", ucd="meta.id.assoc"),
    "vsx_listed_type": Meaning("The type that VSX lists", ucd="src.class"),
    "vsx_period": Meaning("The period that VSX lists", "d", "time.period"),
    "query": Meaning("The source whose neighbour this is"),
    "rank": Meaning("From 1, the nearest"),
    "distance": Meaning("Between the embeddings"),
    "score": Meaning("Higher is odder, or more like the examples"),
    "why": Meaning("How it differs from its neighbours"),
    "neighbours_class": Meaning("The class that its neighbours vote for"),
    "neighbours_share": Meaning("Of the vote, for that class"),
    "own_share": Meaning("Of the vote, for its own class"),
}
OF_A_FLARE = {
    "time": Meaning("Of the peak, in the light curve's own time system", "d", "time.epoch"),
    "begin": Meaning("The first cadence", "d", "time.start"),
    "end": Meaning("The last cadence that is a standard deviation above the star", "d", "time.end"),
    "duration": Meaning("Of those cadences", "d", "time.duration"),
    "amplitude": Meaning("The peak's light as a fraction of the star's", ucd="src.var.amplitude"),
    "steepest_rise": Meaning("The cadence that gained most", "d", "time.epoch"),
    "probability": Meaning("The flare head's score", ucd="stat.probability"),
}
BY_PREFIX = {
    "mag_max": Meaning("The signal at its brightest, in the band", "mag", "phot.mag;stat.min"),
    "mag_min": Meaning("The signal at its faintest, in the band", "mag", "phot.mag;stat.max"),
    "mag_mean": Meaning("The mean, in the band", "mag", "phot.mag;stat.mean"),
    "p_": Meaning("The probability of the class", ucd="stat.probability"),
}


def meanings_of(columns: Collection[str]) -> dict[str, Meaning]:
    """Of the columns of one table."""
    known = MEANINGS | (OF_A_FLARE if "steepest_rise" in columns else {})

    def by_prefix(column: str) -> Meaning:
        return next((own for at, own in BY_PREFIX.items() if column.startswith(at)), Meaning(""))

    return {column: known.get(column) or by_prefix(column) for column in columns}
