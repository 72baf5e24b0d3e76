"""GLS power on an even frequency grid, by a blocked non-uniform FFT in float32.

A GLS needs three sums over the points: of w*y and w at f, and of w at 2f. The grid is cut into
blocks small enough for the CPU's cache, and phases are shifted to each block in float64. Within a
block, lane `l` of a vector takes frequencies l, l + 16, l + 32, ..., so that sixteen transforms
share their spreading weights and twiddles, and their results come out in frequency order.

A complex vector is two rows of a work array: `2 * i` is real and `2 * i + 1` imaginary.
"""

from typing import Any

import numpy as np

from twinlight.core.kernels import compiled
from twinlight.core.lanes import LANES, load, splat, store, where_greater
from twinlight.periodogram.exact import phasor

UNRESOLVED = -1.0
"""Stands in for the power where the fit is too near singular for float32."""

_CELLS = 1024  # a power of four
_MODES = 626  # kept from each transform; 20 blocks then cover the paper's grid
_WIDTH = 8  # cells under the spreading kernel, for sums good to about 1e-6
_BETA = 0.976 * np.pi * _WIDTH * (1 - _MODES / _CELLS / 2)  # Barnett et al. 2019, SISC 41, C479
MIN_VARIANCE = 4e-3  # the sums' error over this bounds the error in power


def _tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Twiddles, each mode's cell after the FFT, and the factor that undoes the kernel."""
    twiddles = np.exp(2j * np.pi * np.arange(_CELLS) / _CELLS).astype(np.complex64)
    modes = np.arange(_MODES) - _MODES // 2
    cells = [int(np.base_repr(mode % _CELLS, 4).zfill(5)[::-1], 4) for mode in modes.tolist()]
    nodes, weights = np.polynomial.legendre.leggauss(32)
    kernel = weights * np.exp(_BETA * (np.sqrt(1 - nodes**2) - 1)) * _WIDTH / 2
    spectrum = (np.cos(np.pi * _WIDTH / _CELLS * np.outer(modes, nodes)) * kernel).sum(axis=1)
    return twiddles, np.array(cells), (1 / spectrum).astype(np.float32)


_TWIDDLES, _CELL_OF_MODE, _DECONVOLVE = _tables()


def _rows(count: int) -> np.ndarray:
    """Room for `count` vectors, each on one cache line."""
    room = np.empty((count + 1) * LANES, np.float32)
    skip = -room.ctypes.data % (4 * LANES) // 4
    return room[skip : skip + count * LANES]


@compiled()
def _turn(real: Any, imaginary: Any, by: complex) -> tuple[Any, Any]:
    cosine, sine = splat(by.real), splat(by.imag)
    return real * cosine - imaginary * sine, real * sine + imaginary * cosine


@compiled(error_model="numpy")
def _place(
    time: np.ndarray, step: float, cell: np.ndarray, kernel: np.ndarray, offsets: np.ndarray
) -> None:
    """Each point's first cell, its kernel weights, and its phase in each lane."""
    for j in range(len(time)):
        turns = LANES * step * time[j]
        position = (turns - np.floor(turns)) * _CELLS
        cell[j] = np.ceil(position - _WIDTH / 2)
        for i in range(_WIDTH):
            z = (cell[j] + i - position) * (2 / _WIDTH)
            kernel[j, i] = np.exp(np.float32(_BETA * (np.sqrt(max(1 - z * z, 0.0)) - 1)))
        for lane in range(LANES):
            cosine, sine = phasor(lane * step * time[j])
            offsets[2 * j * LANES + lane] = cosine
            offsets[(2 * j + 1) * LANES + lane] = sine


@compiled()
def _transform(
    grid: np.ndarray, strength: np.ndarray, cell: np.ndarray, kernel: np.ndarray, phases: np.ndarray
) -> None:
    """Spread the points onto `grid`, then take its FFT in place (radix 4, digits reversed)."""
    for row in range(2 * _CELLS):
        store(grid, row, splat(0.0))
    for j in range(len(strength)):
        real, imaginary = _turn(load(phases, 2 * j), load(phases, 2 * j + 1), strength[j])
        for i in range(_WIDTH):
            row = 2 * ((cell[j] + i) & (_CELLS - 1))
            share = splat(kernel[j, i])
            store(grid, row, load(grid, row) + share * real)
            store(grid, row + 1, load(grid, row + 1) + share * imaginary)

    quarter, stride = _CELLS // 4, 1
    while quarter:
        for group in range(stride):
            for k in range(quarter):
                a = 2 * (4 * quarter * group + k)
                b, c, d = a + 2 * quarter, a + 4 * quarter, a + 6 * quarter
                ar, ai, br, bi = load(grid, a), load(grid, a + 1), load(grid, b), load(grid, b + 1)
                cr, ci, dr, di = load(grid, c), load(grid, c + 1), load(grid, d), load(grid, d + 1)
                ar, ai, cr, ci = ar + cr, ai + ci, ar - cr, ai - ci
                br, bi, dr, di = br + dr, bi + di, br - dr, bi - di
                store(grid, a, ar + br)
                store(grid, a + 1, ai + bi)
                for row, power, real, imaginary in (
                    (b, 1, cr - di, ci + dr),
                    (c, 2, ar - br, ai - bi),
                    (d, 3, cr + di, ci - dr),
                ):
                    if k:
                        twiddle = _TWIDDLES[np.uintp(power * k * stride)]
                        real, imaginary = _turn(real, imaginary, twiddle)
                    store(grid, row, real)
                    store(grid, row + 1, imaginary)
        quarter, stride = quarter // 4, stride * 4


@compiled()
def _combine(
    signal: np.ndarray, window: np.ndarray, double: np.ndarray, power: np.ndarray, first_row: int
) -> None:
    """One block of power from its three transforms."""
    one, half = splat(1.0), splat(0.5)
    for mode in range(_MODES):
        row, scale = 2 * _CELL_OF_MODE[mode], splat(_DECONVOLVE[mode])
        yc, ys = load(signal, row) * scale, load(signal, row + 1) * scale
        c, s = load(window, row) * scale, load(window, row + 1) * scale
        c2, s2 = load(double, row) * scale * half, load(double, row + 1) * scale * half
        cc, ss, cs = half + c2 - c * c, half - c2 - s * s, s2 - c * s
        determinant = cc * ss - cs * cs
        explained = (ss * yc * yc + cc * ys * ys - (cs + cs) * yc * ys) / determinant
        explained = where_greater(explained, one, one, explained)
        # determinant / trace is the smaller eigenvalue, to within a factor of two.
        floor = splat(MIN_VARIANCE) * (cc + ss + splat(MIN_VARIANCE))
        resolved = where_greater(determinant, floor, explained, splat(UNRESOLVED))
        store(power, first_row + mode, resolved)


@compiled(fastmath={"contract"})
def _fill(
    time: np.ndarray,
    residual: np.ndarray,
    weight: np.ndarray,
    start: float,
    step: float,
    work: np.ndarray,
    power: np.ndarray,
) -> None:
    points, size = len(time), 2 * _CELLS * LANES
    signal, window, double = work[:size], work[size : 2 * size], work[2 * size : 3 * size]
    phases, phases2 = work[3 * size :], work[3 * size + 2 * points * LANES :]
    cell, kernel = np.empty((2, points), np.intp), np.empty((2, points, _WIDTH), np.float32)
    _place(time, step, cell[0], kernel[0], phases)
    _place(time, 2 * step, cell[1], kernel[1], phases2)
    strength = np.empty((3, points), np.complex64)
    for block in range(len(power) // (_MODES * LANES)):
        centre = start + (block * _MODES + _MODES // 2) * LANES * step
        for j in range(points):
            cosine, sine = phasor(centre * time[j])
            shift = complex(cosine, sine)
            strength[0, j] = weight[j] * residual[j] * shift
            strength[1, j] = weight[j] * shift
            strength[2, j] = weight[j] * shift * shift
        _transform(signal, strength[0], cell[0], kernel[0], phases)
        _transform(window, strength[1], cell[0], kernel[0], phases)
        _transform(double, strength[2], cell[1], kernel[1], phases2)
        _combine(signal, window, double, power, block * _MODES)


def nufft_power(
    time: np.ndarray,
    residual: np.ndarray,
    weight: np.ndarray,
    start: float,
    step: float,
    count: int,
) -> np.ndarray:
    """float32 power, or `UNRESOLVED`, at `start + step * arange(count)` cycles a day."""
    blocks = -(-count // (_MODES * LANES))
    power = _rows(blocks * _MODES)
    _fill(time, residual, weight, start, step, _rows(6 * _CELLS + 4 * len(time)), power)
    return power[:count]
