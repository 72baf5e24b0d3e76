"""Small angles on the sky."""

import numpy as np
from numpy.typing import ArrayLike

ARCSEC = np.pi / 180 / 3600


def unit_vectors(ra_deg: ArrayLike, dec_deg: ArrayLike) -> np.ndarray:
    """(..., 3). At these scales the distance between two is their separation in radians."""
    ra, dec = np.radians(np.asarray(ra_deg)), np.radians(np.asarray(dec_deg))
    return np.stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)], axis=-1)


def moved_by(
    ra_deg: ArrayLike, dec_deg: ArrayLike, east_mas: ArrayLike, north_mas: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """Positions after a proper motion, whose eastward part includes cos(dec)."""
    ra, dec, east, north = (
        np.asarray(own, float) for own in (ra_deg, dec_deg, east_mas, north_mas)
    )
    ra = ra + east / 3.6e6 / np.maximum(np.cos(np.radians(dec)), 1e-6)
    return ra % 360, (dec + north / 3.6e6).clip(-90, 90)


def position_key(ra_deg: float, dec_deg: float) -> str:
    return f"{ra_deg:.7f} {dec_deg:.7f}"


def first_within(vectors: np.ndarray, radius_arcsec: float) -> np.ndarray:
    """For each position, the first kept one within the radius; its own index if it is kept."""
    from scipy.spatial import KDTree

    tree, owner = KDTree(vectors), np.full(len(vectors), -1)
    for index, vector in enumerate(vectors):
        if owner[index] < 0:
            near = np.array(tree.query_ball_point(vector, radius_arcsec * ARCSEC))
            owner[near[owner[near] < 0]] = index
    return owner


def heliocentric_delay_days(mjd: np.ndarray, ra_deg: np.ndarray, dec_deg: np.ndarray) -> np.ndarray:
    """HJD - JD, to a fraction of a second, from the Astronomical Almanac's low-precision Sun."""
    days = mjd - 51544.5
    anomaly = np.radians(357.528 + 0.9856003 * days)
    # The mean longitude's rate is less precession, as the positions are J2000.
    longitude = 280.460 + 0.9856092 * days + 1.915 * np.sin(anomaly) + 0.020 * np.sin(2 * anomaly)
    longitude, tilt = np.radians(longitude), np.radians(23.439)
    sun = np.stack(
        [np.cos(longitude), np.cos(tilt) * np.sin(longitude), np.sin(tilt) * np.sin(longitude)], -1
    )
    distance_au = 1.00014 - 0.01671 * np.cos(anomaly)
    return np.asarray(
        -499.005 / 86400 * distance_au * (sun * unit_vectors(ra_deg, dec_deg)).sum(-1)
    )
