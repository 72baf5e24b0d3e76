"""What is known of each class before any star is seen."""

from typing import NamedTuple

CONSTANT = "constant"
EITHER = "|"  # between the classes of a label that allows several


class Kind(NamedTuple):
    family: str = ""
    prior: float = 1.0  # its weight in training, and so in the probabilities
    slope: tuple[float, float] = (-0.6, 0.6)  # of log amplitude on log wavelength, and its scatter
    simulated: float = 0.0  # the share of its views
    stretch: float = 0.03  # the scatter given to a template's log period
    unsteady: float = 0.0  # the share whose amplitude and phase wander
    days: float = 0.0  # for which it must be watched

    @property
    def repeats(self) -> bool:
        return self.family in ("RR Lyrae", "Cepheid", "DSCT", "eclipsing", "rotating")


_PULSATING = -1.15, 0.25
KINDS = {
    "RRab": Kind("RR Lyrae", 1.0, _PULSATING, 0.04, 0.03, 0.3),
    "RRc": Kind("RR Lyrae", 1.0, _PULSATING, 0.04, 0.03, 0.3),
    "RRd": Kind("RR Lyrae", 0.7, _PULSATING, 0.0, 0.02),
    "CEP": Kind("Cepheid", 1.0, _PULSATING, 0.0, 0.12),
    "T2CEP": Kind("Cepheid", 0.8, _PULSATING, 0.12, 0.12, 0.4),
    "ACEP": Kind("Cepheid", 0.3, _PULSATING, 0.25, 0.06),
    "DSCT": Kind("DSCT", 1.3, _PULSATING, 0.45, 0.08),
    "LPV": Kind("LPV", 1.4, (-1.2, 0.6), 0.45, 0.15, 0.6, 200),
    "EA": Kind("eclipsing", 1.2, (-0.3, 0.45), 0.45, 0.3, days=3),
    "EB/EW": Kind("eclipsing", 1.4, (-0.2, 0.2), 0.25, 0.08),
    "RS CVn": Kind("rotating", 0.8, (-0.8, 0.4), 0.35, 0.15, 0.7, 10),
    "ELL": Kind("rotating", 0.15, (-0.3, 0.3), 0.0, 0.15),
    "Reflection": Kind("rotating", 0.2, (0.9, 0.5), 0.4, 0.2),
    "YSO": Kind("YSO", 0.2, (-0.9, 0.5), 0.7, days=20),
    "AGN": Kind("active nucleus", 1.1, (-0.8, 0.5), 0.5, days=200),
    "Blazar": Kind("active nucleus", 0.7, (-0.1, 0.3), 0.3, days=100),
    "CV/Nova": Kind("CV/Nova", 0.9, (-0.3, 0.5), 0.5, days=20),
    "SN": Kind("SN", 1.0, (-0.5, 0.5), 0.7),
    "Flare": Kind("Flare", 0.7, (-2.0, 0.7), 1.0),
    "Microlensing": Kind("Microlensing", 0.12, (0.0, 0.1), 1.0, days=100),
    CONSTANT: Kind(CONSTANT, 3.0, (0.0, 0.0), 1.0),
}
NEVER_PERIODIC = ("AGN", "Blazar", "SN", "Microlensing")
OF_ANY_SIZE = ("EA", "RS CVn", "ELL", "DSCT", "Flare")  # down to what only a satellite can see
OUTBURSTS = ("CV/Nova", "SN", "Flare", "Microlensing")


def kind_of(label: str) -> Kind:
    """A user's own class gets the defaults."""
    return KINDS.get(label.partition(EITHER)[0], Kind())
