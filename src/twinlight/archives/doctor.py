"""Tiny requests that test, one at a time, what twinlight assumes of each service."""

from collections.abc import Callable, Iterator
from functools import partial
from tempfile import TemporaryDirectory

import pandas as pd

from twinlight.archives.alerce import Alerce
from twinlight.archives.connect import Archives
from twinlight.archives.fetching.space import Tess
from twinlight.archives.irsa import Irsa
from twinlight.archives.label_tables import ask_vizier, pick_columns
from twinlight.archives.mast import Mast
from twinlight.archives.names import resolve_names
from twinlight.archives.settings import ArchiveSettings, LabelTable, Patience, ZtfSettings
from twinlight.archives.simbad import Simbad, known_at
from twinlight.archives.sky import position_key
from twinlight.archives.supernovae import parse_supernovae
from twinlight.archives.vizier import places_of_numbers
from twinlight.core.errors import TwinlightError
from twinlight.core.parallel import thread_map

# An RR Lyrae star with two oids in each of g and r, the Cepheid delta Cephei, and Kepler-90.
ZTF_STAR, ZTF_OIDS = position_key(93.2053317, 15.1116995), ("1558207100004659", "1558107100002704")
SIMBAD_STAR = position_key(337.2927709, 58.4151983)
KEPLER_STAR = 11442793
NUMBERED = {"KIC": str(KEPLER_STAR), "EPIC": "211117077", "TIC": "358108509"}

Check = tuple[str, Callable[[], object]]


def _expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise TwinlightError(otherwise)


def checks(archives: Archives, ztf: ZtfSettings) -> dict[str, list[Check]]:
    """For each service, its assumptions and a function that raises if one fails."""
    alerce = Alerce(archives.service("alerce"), ztf.catalogue, page_size=10)
    irsa = Irsa(archives.service("irsa"), ztf.release, ztf.radius_arcsec)
    supernovae, simbad = archives.service("supernovae"), Simbad(archives.service("simbad"))
    mast, first_class = Mast(archives.service("mast")), ztf.catalogue.classes[0]

    def filters() -> None:
        _expect(len(alerce.page(first_class, 2, 1)) == 2, f"A page of 2 {first_class} is not full.")

    def has_rows() -> None:
        empty = [name for name in ztf.catalogue.classes if alerce.page(name, 1, 1).empty]
        alerce.check_empty(empty)
        _expect(not empty, f"It has no source of {', '.join(empty)}.")

    def counts() -> None:
        _expect(alerce.class_size(first_class), "A run goes on, without Table 1's n_available.")

    def supernova_columns() -> None:
        start = {"Range": "bytes=0-19999", "Accept-Encoding": "identity"}
        whole_lines = lambda body: parse_supernovae(body[: body.rfind(b"\n") + 1])  # noqa: E731
        supernovae.ask(whole_lines, supernovae.settings.url, headers=start)

    def finds_the_star(lookup: Callable[[list[str]], dict]) -> None:
        _expect(len(lookup([ZTF_STAR])[ZTF_STAR]), f"No oid came back for {ZTF_STAR}.")

    def many_ids() -> None:
        sent = set(irsa.ask(ID=ZTF_OIDS)[0])
        _expect(
            sent == set(ZTF_OIDS),
            f"Two IDs gave {len(sent)} oids; set archives.irsa.ids_per_request to 1.",
        )

    def object_type() -> None:
        _expect(len(simbad.cross_match([SIMBAD_STAR])[SIMBAD_STAR]), "Delta Cephei has no match.")

    def kepler_file() -> None:
        _expect(len(mast.quarter(KEPLER_STAR, 4)), "Kepler-90 has no Q4; check archives.mast.url.")

    def known_name() -> None:
        found = resolve_names(archives.service("names"), ["RR Lyr"])["RR Lyr"]
        _expect(len(found) and "KIC" in found["numbers"][0].as_py(), "RR Lyr has no KIC number.")

    def known_number(kind: str, number: str) -> None:
        found = places_of_numbers(archives.service("vizier"), kind, [number])
        _expect(len(found[number]), f"{kind} {number} has no position.")

    def tess_file() -> None:
        (rows,) = Tess(archives, False).download([f"TIC {NUMBERED['TIC']}"])
        _expect(isinstance(rows, pd.DataFrame) and len(rows), f"It has no light curve. {rows}")

    def known_variable() -> None:
        place = pd.DataFrame([map(float, SIMBAD_STAR.split())], columns=["ra", "dec"])
        _expect(known_at(place, simbad.service)["vsx_period"].notna().all(), "It has no period.")

    return {
        "ALeRCE": [
            ("the classifier's version has sources of each class", has_rows),
            ("it filters and sorts as asked", filters),
            ("it counts a class", counts),
        ],
        "ZTF SN Ia DR2": [("the table has ztfname, ra and dec", supernova_columns)],
        "IRSA": [
            (f"TAP joins an upload to DR{ztf.release}", partial(finds_the_star, irsa.by_upload)),
            ("one request takes several IDs", many_ids),
            ("a cone finds a known star", partial(finds_the_star, irsa.by_cone)),
        ],
        "SIMBAD": [
            (f"a cross-match gives {simbad.settings.type_column}", object_type),
            ("a cross-match with VSX gives a period", known_variable),
            ("an uploaded name gives a position and other names", known_name),
        ],
        "MAST": [
            (f"computed names give release {mast.settings.data_release}", kepler_file),
            ("a search gives a TIC number's files", tess_file),
        ],
        "Label tables": [
            *_label_checks(archives),
            *(
                (f"a {own[0]} number gives a position", partial(known_number, *own))
                for own in NUMBERED.items()
            ),
        ],
    }


def _label_checks(archives: Archives) -> Iterator[Check]:
    def check(name: str, table: LabelTable) -> None:
        service = archives.host_of(table)
        if table.vizier:
            pick_columns(name, ask_vizier(service, name, table, rows=2), table)
        else:
            service.ask(len, str(table.url), "HEAD")

    for name, table in archives.settings.label_tables.items():
        if not table.file:
            claim = (
                f"{name} is {table.vizier}, with our columns"
                if table.vizier
                else f"{name} is there"
            )
            yield claim, partial(check, name, table)


def _examine(service: tuple[str, list[Check]]) -> list[str]:
    name, lines = service[0], []
    for assumption, check in service[1]:
        try:
            check()
            lines.append(f"ok    {name}: {assumption}")
        except TwinlightError as error:
            lines.append(f"FAIL  {name}: {assumption}\n      {error}")
    return lines


def examine(settings: ArchiveSettings, ztf: ZtfSettings) -> list[str]:
    """A line for each assumption, which starts with `ok` or `FAIL`."""
    once = Patience(attempts=1, read_seconds=120)
    with TemporaryDirectory() as empty_cache:  # an answer from the cache would prove nothing
        services = checks(
            Archives(settings.model_copy(update={"patience": once}), empty_cache), ztf
        )
        return [
            line for own in thread_map(_examine, services.items(), len(services)) for line in own
        ]
