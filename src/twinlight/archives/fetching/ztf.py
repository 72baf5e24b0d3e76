"""ZTF, from IRSA."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import batched

import numpy as np
import pandas as pd

from twinlight.archives.connect import Archives
from twinlight.archives.fetching.survey import FAILED, Cost, Match, Survey, nearest_star
from twinlight.archives.irsa import Irsa
from twinlight.archives.service import GaveUp
from twinlight.archives.settings import ZtfSettings
from twinlight.archives.sky import position_key
from twinlight.io.surveys import ZTF_BITS

_USUAL = ZtfSettings()
_GREATEST_OFFSET_MAG, _FEWEST_POINTS = 0.15, 10


def _offset(mag: np.ndarray, reference: np.ndarray) -> float:
    """Between two fields' zero points, if it is clear. A variable's own changes hide it."""
    if min(len(mag), len(reference)) < _FEWEST_POINTS:
        return 0.0
    offset = float(np.median(mag) - np.median(reference))
    doubt = 1.25 * reference.std() * np.sqrt(1 / len(mag) + 1 / len(reference))
    return offset if 3 * doubt < abs(offset) < _GREATEST_OFFSET_MAG else 0.0


class Ztf(Survey):
    epoch, most_targets, at_once = 2019.0, 100_000, 500
    cost = Cost(0.07, 0.1, 0.8)
    bulk_route = "For more, read IRSA's HATS catalogue of the ZTF light curves with lsdb."

    def __init__(self, archives: Archives, keep_flagged: bool) -> None:
        super().__init__(archives, keep_flagged)
        self.irsa = Irsa(archives.service("irsa"), _USUAL.release, _USUAL.radius_arcsec)

    def _match(self, key: str) -> Match:
        if failure := self.irsa.objects.failure([key]):
            return Match(FAILED, reason=failure)
        objects = pd.DataFrame(
            [own for own in self.irsa.objects[key].to_pylist() if own["nobsrel"]]
        )
        ra, dec = map(float, key.split())
        match, own = nearest_star(objects, ra, dec, _USUAL.radius_arcsec, _USUAL.same_star_arcsec)
        return match._replace(star=" ".join(map(str, sorted(own.get("oid", ())))))

    def locate(self, positions: Sequence[tuple[float, float]]) -> list[Match]:
        keys = [position_key(*own) for own in positions]
        for some in batched(keys, self.archives.settings.sources_per_job, strict=False):
            with suppress(GaveUp):
                self.irsa.locate(some, keys)
        return list(map(self._match, keys))

    def _rows(self, oids: list[str]) -> pd.DataFrame:
        """A star's oids as one curve a band, at the zero point of the longest."""
        parts, longest = [], dict[bytes, np.ndarray]()
        for table in sorted(
            filter(len, map(self.irsa.epochs.__getitem__, oids)), key=lambda t: -len(t)
        ):
            own = {name: table[name].to_numpy() for name in table.column_names}
            is_good, band = own["catflags"] & ZTF_BITS == 0, table.schema.metadata[b"band"]
            good = own["mag"][is_good]
            own["mag"] = own["mag"] - _offset(good, longest.setdefault(band, good))
            parts.append(pd.DataFrame(own).assign(band=band.decode())[is_good | self.keep_flagged])
        if not parts:
            return pd.DataFrame()
        # Twin oids of one quadrant repeat each other's exposures.
        rows = pd.concat(parts).drop_duplicates(["band", "expid"]).sort_values(["band", "hmjd"])
        return rows[["band", "hmjd", "mag", "magerr"]]

    def download(self, stars: Sequence[str]) -> list[pd.DataFrame | str]:
        epochs, count = self.irsa.epochs, self.irsa.settings.ids_per_request
        # The setting is for each band's longest oid, and the others are far shorter.
        epochs.attempt(" ".join(stars).split(), self.irsa.by_oids, 2 * count - 1)
        return [epochs.failure(own.split()) or self._rows(own.split()) for own in stars]
