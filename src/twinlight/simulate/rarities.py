"""Noise-free variability that the labelled surveys lack: too small, too sharp or too rare for them.

Each function takes rising times, and gives magnitudes. The ranges are rough textbook ones.
"""

import numpy as np
from numpy.random import Generator

from twinlight.simulate.variables import log_uniform
from twinlight.simulate.walks import oscillator, red_noise


def _angle(time: np.ndarray, period: float, rng: Generator) -> np.ndarray:
    return np.asarray(2 * np.pi * (time / period + rng.random()))


def _as_magnitudes(flux: np.ndarray) -> np.ndarray:
    return np.asarray(-2.5 * np.log10(np.maximum(flux, 1e-4)))


def many_modes(time: np.ndarray, rng: Generator) -> np.ndarray:
    """A delta Scuti star of small amplitude."""
    period = float(np.clip(rng.lognormal(np.log(0.08), 0.42), 0.031, 0.22))
    size, count = log_uniform(rng, 0.003, 0.07), rng.integers(0, 6)
    others = zip(rng.uniform(0.6, 1.3, count), rng.uniform(0.1, 0.9, count) ** 2, strict=True)
    modes = [(1, 1), *others]
    waves = [share * np.sin(_angle(time, ratio * period, rng)) for ratio, share in modes]
    return np.asarray(size * np.sum(waves, axis=0))


def red_giant(time: np.ndarray, rng: Generator) -> np.ndarray:
    """Semiregular: a few modes that forget their phases, and often a long secondary period."""
    period = log_uniform(rng, 12, 300)
    size = 0.06 * (period / 70) ** 1.3 * rng.lognormal(0.1, 0.6)
    shares, cycles, secondary = rng.random(3), log_uniform(rng, 1.2, 25), rng.random() < 0.35
    modes = zip((1, 0.72, 1.9), (1, shares[0], shares[1] ** 2), strict=True)
    mag = sum(share * oscillator(rng, time, ratio * period, cycles) for ratio, share in modes)
    mag += secondary * (1 + 3 * shares[2]) * oscillator(rng, time, 9 * period, 30)
    return np.asarray(size * (mag + 0.5 * shares[2] * red_noise(rng, time, 5 * period)))


def _lopsided(angle: np.ndarray, rng: Generator, lean: float) -> np.ndarray:
    """Of range about 1, with a fast rise if `lean` is large."""
    turn = rng.normal(0, 0.25)
    terms = (lean**n / (n + 1) ** 0.5 * np.sin((n + 1) * angle + n * turn) for n in range(6))
    return np.asarray(-sum(terms) / (2 + lean))


def mira(time: np.ndarray, rng: Generator) -> np.ndarray:
    period = float(np.clip(rng.normal(310, 110), 100, 750))
    angle = _angle(time, period, rng) + 0.2 * red_noise(rng, time, 5 * period)
    wave = _lopsided(angle, rng, rng.uniform(0, 0.3)) + 0.06 * red_noise(rng, time, period)
    return np.asarray(rng.uniform(2, 7) * wave)


def high_amplitude(time: np.ndarray, rng: Generator) -> np.ndarray:
    """A delta Scuti star, which is the more lopsided the greater its amplitude."""
    period = float(np.clip(rng.lognormal(np.log(0.085), 0.42), 0.035, 0.24))
    size = log_uniform(rng, 0.1, 0.8)
    lean = np.clip(0.1 + 0.55 * size + rng.normal(0, 0.04), 0.08, 0.6)
    return size * _lopsided(_angle(time, period, rng), rng, lean)


def changing_spots(time: np.ndarray, rng: Generator) -> np.ndarray:
    period, cycles = log_uniform(rng, 0.4, 30), log_uniform(rng, 5, 200)
    first, second = (oscillator(rng, time, period / n, n * cycles) for n in (1, 2))
    return np.asarray(log_uniform(rng, 0.002, 0.06) * (first + rng.uniform(0, 0.6) * second))


def anomalous_cepheid(time: np.ndarray, rng: Generator) -> np.ndarray:
    angle = _angle(time, log_uniform(rng, 0.85, 2.2), rng)
    return rng.uniform(0.4, 1.1) * _lopsided(angle, rng, rng.uniform(0.35, 0.7))


def w_virginis(time: np.ndarray, rng: Generator) -> np.ndarray:
    """Above 20 days it is an RV Tauri star, whose minima alternate."""
    period = log_uniform(rng, 4, 45)
    angle = _angle(time, period, rng) + period / 60 * red_noise(rng, time, 40 * period)
    wave = _lopsided(angle, rng, rng.uniform(0, 0.3))
    wave += (period > 20) * rng.uniform(0, 0.25) * np.sin(angle / 2 + np.pi / 4)
    return np.asarray(rng.uniform(0.2, 0.7) * (period / 4) ** 0.3 * wave)


def _covered(apart: np.ndarray, first: float, second: float) -> np.ndarray:
    """The area that two discs share."""
    apart = apart.clip(abs(first - second) + 1e-9, first + second)
    area = np.zeros(len(apart))
    for own, other in ((first, second), (second, first)):
        angle = np.arccos(((apart**2 + own**2 - other**2) / (2 * apart * own)).clip(-1, 1))
        area += own**2 * (angle - np.sin(2 * angle) / 2)
    return area


def _binary(time: np.ndarray, rng: Generator, period: float, radii: float) -> np.ndarray:
    """Two tidally stretched stars. `radii` is their sum, in units of their separation."""
    ratio, is_contact = rng.uniform(0.3, 1), radii > 0.7
    first, second = radii / (1 + ratio), radii * ratio / (1 + ratio)
    warmth = rng.uniform(0.8, 1.2) if is_contact or rng.random() < 0.3 else log_uniform(rng, 0.1, 6)
    tilt, angle = radii * rng.uniform(0, 0.7), _angle(time, period, rng)
    angle += (radii < 0.3) * rng.choice([0, rng.normal(0, 0.3)]) * np.cos(angle)  # eccentricity
    apart = np.hypot(np.sin(angle), tilt * np.cos(angle))
    lost = _covered(apart, first, second) * np.where(np.cos(angle) > 0, 1, warmth)
    flux = 1 - lost / (np.pi * (first**2 + warmth * second**2)) * rng.uniform(0.6, 1)
    tides = rng.uniform(0.3, 1) * min(2 * first**3, 0.13) * np.cos(2 * angle)
    spots = radii**2 * rng.normal(0, 0.02) * np.sin(angle + rng.uniform(0, 7))
    return _as_magnitudes(flux) + tides + spots


def detached(time: np.ndarray, rng: Generator) -> np.ndarray:
    period = 0.35 + float(rng.lognormal(np.log(2.2), 1.15))
    return _binary(
        time, rng, period, float(np.clip(rng.lognormal(-0.9, 0.4) * period**-0.3, 0.03, 0.52))
    )


def close_binary(time: np.ndarray, rng: Generator) -> np.ndarray:
    """Half are W UMa stars. The others are hotter or larger, with periods of up to months."""
    if rng.random() < 0.5:
        return _binary(time, rng, 0.21 + rng.lognormal(np.log(0.16), 0.6), rng.uniform(0.71, 0.85))
    period = log_uniform(rng, 5, 200) if rng.random() < 0.2 else log_uniform(rng, 0.5, 5)
    return _binary(time, rng, period, rng.uniform(0.58, 0.8))


def reflecting(time: np.ndarray, rng: Generator) -> np.ndarray:
    angle = _angle(time, log_uniform(rng, 0.06, 0.6), rng)
    wave = np.cos(angle) - rng.uniform(0.05, 0.2) * np.cos(2 * angle)
    return np.asarray(log_uniform(rng, 0.04, 0.35) * wave)


def flare_star(time: np.ndarray, rng: Generator) -> np.ndarray:
    """Flares that fade in minutes, on a star that may have spots."""
    spots = log_uniform(rng, 0.002, 0.04) * np.sin(_angle(time, log_uniform(rng, 0.3, 20), rng))
    flux, greatest = np.ones(len(time)), log_uniform(rng, 0.15, 15)
    for number in range(min(rng.geometric(0.45), 1 + len(time) // 40)):
        age = (time - rng.choice(time)) / log_uniform(rng, 0.003, 0.04) + rng.uniform(0, 0.5)
        shape = 0.7 * np.exp(-1.6 * np.abs(age)) + 0.3 * np.exp(-0.28 * np.abs(age))
        flux += greatest * rng.random() ** min(2 * number, 3) * shape * np.exp(8 * age.clip(max=0))
    return _as_magnitudes(flux) + spots


def _flickering(time: np.ndarray, rng: Generator) -> np.ndarray:
    sizes = log_uniform(rng, 0.03, 0.25), log_uniform(rng, 0.03, 0.35), log_uniform(rng, 0.01, 0.2)
    hump = np.sin(_angle(time, log_uniform(rng, 0.055, 0.3), rng))
    slow = red_noise(rng, time, log_uniform(rng, 2, 200))
    return np.asarray(sizes[0] * red_noise(rng, time, 0.01) + sizes[1] * slow + sizes[2] * hump)


def dwarf_nova(time: np.ndarray, rng: Generator) -> np.ndarray:
    """Rarer outbursts are greater, and some have a plateau."""
    every = log_uniform(rng, 12, 1000)
    size = np.clip(0.7 + 1.6 * np.log10(every) + rng.normal(0, 0.6), 1.2, 7)
    count = int(np.ptp(time) / every) + 2
    steps = every * rng.uniform(0.5, 1.5, (2, 2 * count)).cumsum(1)
    starts = rng.choice(time) - rng.uniform(0.5, 6) + np.r_[-steps[0, ::-1], 0, steps[1]]
    latest = np.searchsorted(starts, time) - 1
    age, is_long = time - starts[latest], rng.random(len(starts)) < min(0.2 + every / 400, 0.9)
    plateau = np.where(is_long, min(rng.uniform(7, 20), every / 3), rng.uniform(0.5, 3))[latest]
    faded = 0.11 * age + rng.uniform(0.4, 1) * (age - plateau).clip(0) + 4 * (1 - age).clip(0)
    burst = 10 ** (0.4 * (size - 0.7 * ~is_long[latest] - faded))
    return _as_magnitudes(10 ** (-0.4 * _flickering(time, rng)) + burst)


def polar(time: np.ndarray, rng: Generator) -> np.ndarray:
    """High and low states."""
    state = red_noise(rng, time, log_uniform(rng, 150, 1000)) + rng.normal(0, 0.5)
    return np.asarray(rng.uniform(0.5, 1.5) * np.tanh(4 * state) + 1.3 * _flickering(time, rng))


def supernova_fading(age: np.ndarray, rng: Generator) -> np.ndarray:
    """Magnitudes below the peak, by days since it: of type I, with a plateau, or slow."""
    lot, stretch = rng.random(), rng.lognormal(0.05, 0.17)
    if lot < 0.68:
        days = np.array([-19, -16, -13, -10, -5, 0, 5, 10, 15, 22, 30, 40, 60, 400])
        blue = [7, 3.3, 1.7, 0.85, 0.2, 0, 0.15, 0.5, 1.0, 1.75, 2.4, 2.85, 3.2, 8]
        red = [7, 3.1, 1.6, 0.8, 0.2, 0, 0.12, 0.45, 0.65, 0.75, 1.1, 1.7, 2.4, 9]
        mag = np.average([blue, red], 0, rng.dirichlet([1, 1]))
    elif lot < 0.9:
        end, rate = rng.uniform(60, 110), log_uniform(rng, 0.003, 0.03)
        days = np.array([-10, -8, -4, 0, end, end + 20, 400])
        mag = np.array([7, 1.5, 0.25, 0, rate * end, rate * end + 1.8, rate * end + 5])
    else:
        days = np.array([-20, -16, -10, -5, 0, 10, 40, 200]) * rng.uniform(1.3, 3.5)
        mag = np.array([7, 2.5, 0.7, 0.15, 0, 0.2, 1.2, 6])
    return np.asarray(np.interp(age / stretch, days, mag, left=10, right=10))


def on_a_galaxy(fading: np.ndarray, rng: Generator) -> np.ndarray:
    """Half are alone, as in difference photometry."""
    galaxy = 0 if rng.random() < 0.5 else log_uniform(rng, 0.03, 3)
    return _as_magnitudes(10 ** (-0.4 * fading) + galaxy)


def supernova(time: np.ndarray, rng: Generator) -> np.ndarray:
    age = time - rng.choice(time) + rng.uniform(-10, 20)
    return on_a_galaxy(supernova_fading(age, rng), rng)


def microlensed(time: np.ndarray, rng: Generator) -> np.ndarray:
    """By a point lens (Paczynski 1986), with some light that is not lensed."""
    crossing = rng.lognormal(np.log(22), 0.7)
    along = (time - rng.choice(time)) / crossing + rng.normal(0, 0.2)
    apart = np.hypot(rng.uniform(0.03, 0.9), along)
    gain = (apart**2 + 2) / (apart * np.sqrt(apart**2 + 4))
    return _as_magnitudes(1 + rng.uniform(0.3, 1) * (gain - 1))


def quasar(time: np.ndarray, rng: Generator) -> np.ndarray:
    """A damped random walk, often smoother than that over days and weeks."""
    size, timescale = log_uniform(rng, 0.03, 0.4), log_uniform(rng, 80, 2000)
    grid = np.arange(time[0] - 100, time[-1] + 101, 0.5 if np.ptp(time) < 200 else 2)
    kernel = np.exp(-np.abs(np.arange(-40, 41)) / log_uniform(rng, 0.2, 10))
    walk = np.convolve(red_noise(rng, grid, timescale), kernel / kernel.sum(), "same")
    return np.asarray(size * np.interp(time, grid, walk))
