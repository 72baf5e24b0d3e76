"""Each service's documented behaviour, traps included."""

import io
import json
import re
import zipfile
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qs

import pandas as pd
from astropy.io.votable.tree import Resource, TableElement, VOTableFile
from astropy.table import Table

from standin.directory import MAST_COLUMNS, Directory
from standin.sky import IRSA_HEADER
from twinlight.archives.doctor import SIMBAD_STAR
from twinlight.archives.settings import CatalogueSettings

CLASSIFIER = "lc_classifier_BHRF_forced_phot"
_OVERFLOW = b'<INFO name="QUERY_STATUS" value="OVERFLOW">truncated result</INFO>'
_INTERRUPTED = b'<INFO name="QUERY_STATUS" value="ERROR">(pipe) Request has been interrupted</INFO>'


class Reply(NamedTuple):
    body: bytes
    status: int = 200
    headers: tuple = ()


def votable(table=None, error=None):
    if table is not None:
        table.write(file := io.BytesIO(), format="votable")
        return file.getvalue()
    info = f'<INFO name="QUERY_STATUS" value="ERROR">{error}</INFO>' if error else ""
    return f'<?xml version="1.0"?><VOTABLE version="1.3">{info}<RESOURCE/></VOTABLE>'.encode()


class Services:
    """Handlers take a request with `path`, `query` (lists), `form`, `body` and `method`."""

    def __init__(self, sky, kepler):
        self.sky, self.kepler, self.jobs, self._job_numbers = sky, kepler, {}, count()
        self.directory = Directory(sky)
        self.listed_version = self.version_with_rows = "2.1.0"
        self.counts_time_out = self.is_idia_mirror = False
        self.vizier_limit = None
        self.tap_is_down = self.reads_one_id = self.ignores_class = False
        self.poisoned_oid, self.kepler_release = None, 25

    def alerce(self, request):
        if request.path.endswith("/classifiers/"):
            classes = [*CatalogueSettings().classes, "SNIa", "TDE"]
            entry = {"classifier_name": CLASSIFIER, "classifier_version": self.listed_version}
            return Reply(json.dumps([entry | {"classes": classes}]).encode())
        if not request.path.endswith("/objects/"):
            return Reply(b"", 308, (("Location", f"{request.path}/"),))
        query, rows = {key: values[0] for key, values in request.query.items()}, self.sky.alerce
        if "class" in query and not self.ignores_class:
            rows = rows[rows["class"] == query["class"]]
        rows = rows[rows["probability"] >= float(query.get("probability", 0))]
        if query.get("count") == "true" and self.counts_time_out:
            return Reply(b"<html>Gateway Time-out</html>", 504)
        asked = query.get("classifier"), query.get("classifier_version")
        if asked != (CLASSIFIER, self.version_with_rows):
            rows = rows[:0]
        page, size = int(query.get("page", 1)), int(query.get("page_size", 10))
        rows = rows.sample(frac=1, random_state=page * size)  # ties fall differently each time
        if (query.get("order_by"), query.get("order_mode")) == ("probability", "DESC"):
            rows = rows.sort_values("probability", ascending=False, kind="stable")
        items = rows[(page - 1) * size : page * size].drop(columns=["template", "simbad"])
        total = min(len(rows), 50_001) if query.get("count") == "true" else None
        items = items.assign(classifier=CLASSIFIER, g_r_max=None).to_dict("records")
        reply = {"total": total, "page": None, "next": None, "has_next": False, "items": items}
        return Reply(json.dumps(reply).encode())

    def supernovae(self, request):
        if not request.path.endswith("/tables__snia_data.csv"):
            return Reply(b"<html><body>ZTF cosmology</body></html>\n")
        rows = self.sky.stars[self.sky.stars["class"] == "SNIa"]
        rows = rows.rename(columns={"oid": "ztfname", "meanra": "ra", "meandec": "dec"})
        rows = pd.concat([rows[["ztfname", "ra", "dec"]], pd.DataFrame({"ztfname": ["ZTFlost"]})])
        return Reply(rows.to_csv().encode())

    def irsa(self, request):
        query = request.query
        if query.get("COLLECTION", [""])[0] not in ("ztf_dr23", "ztf_dr24"):
            return Reply(votable(error="UsageFault: unknown COLLECTION"), 400)
        if "ID" in query and "BANDNAME" in query:
            return Reply(votable(error="UsageFault: ID excludes BANDNAME"), 400)
        if query.get("FORMAT", [""])[0].upper() != "CSV":
            return Reply(votable())
        if "POS" in query:
            cone = map(float, query["POS"][0].split(" ")[1:])
            oids = [row[0] for row in self.sky.objects(*cone)]
        else:
            oids = list(map(int, query["ID"][: 1 if self.reads_one_id else None]))
        if self.poisoned_oid in oids:
            return Reply(votable(error="Internal error (invalid TAP query)"), 400)
        return Reply(IRSA_HEADER + b"".join(map(self.sky.epochs, sorted(oids))))

    def tap(self, request):
        if self.tap_is_down:
            return Reply(b"<html>Down for maintenance</html>", 503)
        number, _, action = request.path.removeprefix("/tap/async").lstrip("/").partition("/")
        if not number:
            number = str(next(self._job_numbers))
            self.jobs[number] = {"phases": ["PENDING"], "result": self._join(request.form)}
            return Reply(b"", 303, (("Location", f"/tap/async/{number}"),))
        if (job := self.jobs.get(number)) is None:
            return Reply(b"No such job", 404)
        if request.method == "DELETE":
            del self.jobs[number]
            return Reply(b"", 303, (("Location", "/tap/async"),))
        if action == "phase":
            job["phases"] = ["EXECUTING", "COMPLETED" if job["result"] else "ERROR"]
            return Reply(b"", 303, (("Location", f"/tap/async/{number}"),))
        if action:
            return Reply(job["result"])
        phase = job["phases"].pop(0) if len(job["phases"]) > 1 else job["phases"][0]
        return Reply(
            f"""<?xml version="1.0"?><uws:job xmlns:uws="http://www.ivoa.net/xml/UWS/v1.0"
            xmlns:xlink="http://www.w3.org/1999/xlink"><uws:jobId>{number}</uws:jobId>
            <uws:phase>{phase}</uws:phase><uws:results><uws:result id="result"
            xlink:href="/tap/async/{number}/results/result"/></uws:results></uws:job>""".encode()
        )

    def _join(self, form):
        query = form["QUERY"].decode()
        radius = re.search(r"CIRCLE\(t.ra, t.dec, ([\d.]+)\)", query)
        if not (radius and re.search(r"ztf_objects_dr2[34]\b.*TAP_UPLOAD.targets", query)):
            return None
        upload = Table.read(io.BytesIO(form["targets"]), format="votable")
        rows = [
            (row, *found)
            for row, ra, dec in upload.iterrows("target_row", "ra", "dec")
            for found in self.sky.objects(ra, dec, float(radius[1]))
        ]
        names = "target_row", "oid", "ra", "dec", "filtercode", "nobsrel"
        return votable(
            Table(rows=rows or None, names=names, dtype=("i4", "i8", "f8", "f8", "U2", "i4"))
        )

    def simbad(self, request):
        form = {name: value.decode() for name, value in request.form.items()}
        if form.get("request") != "xmatch" or form["cat2"] not in ("simbad", "vizier:B/vsx/vsx"):
            return Reply(votable(error="unknown catalogue"), 400)
        upload = pd.read_csv(io.StringIO(form["cat1"]))
        types = []
        for ra, dec in upload[[form["colRA1"], form["colDec1"]]].to_numpy():
            star = self.sky.nearest(ra, dec, float(form["distMaxArcsec"]))
            known = self.sky.stars["simbad"][star] if star and star % 7 else None
            types.append("ClassicalCep" if f"{ra:.7f} {dec:.7f}" == SIMBAD_STAR else known)
        matched = upload.assign(main_id="V* A, b", main_type=types).dropna()
        if form["cat2"] != "simbad":
            matched = matched[upload.columns].assign(Name="A b", Type="RRAB/BL", Period=0.5)
        matched.insert(0, "angDist", 0.1)
        return Reply(matched[::-1].to_csv(index=False).encode())

    def vizier(self, request):
        query = dict(line.partition("=")[::2] for line in request.body.decode().splitlines())
        if reply := self.directory.numbered(query):
            return Reply(votable(reply[0]))
        source, most = query["-source"], self.vizier_limit or query.get("-out.max", "50")
        document, is_cut = VOTableFile(), False
        document.resources.append(resource := Resource())
        for name, columns in self.kepler.tables.items():
            if f"{name}/".startswith(f"{source}/"):  # a catalogue's name brings all its tables
                table = Table(columns)
                table = table if "-out.all" in query else table[table.colnames[:2]]
                sent = table if most == "unlimited" else table[: int(most)]
                resource.tables.append(TableElement.from_table(document, sent))
                resource.tables[-1].name, is_cut = name, is_cut or len(sent) < len(table)
        document.to_xml(file := io.BytesIO())
        ends = (_OVERFLOW + _INTERRUPTED * self.is_idia_mirror) * is_cut
        return Reply(file.getvalue().replace(b"</RESOURCE>", ends + b"</RESOURCE>"))

    def names(self, request):
        if "TAP_UPLOAD.names" not in request.form["QUERY"].decode():
            return Reply(votable(error="Unknown table"), 400)
        upload = Table.read(io.BytesIO(request.form["names"]), format="votable")
        return Reply(votable(self.directory.named(upload)))

    def portal(self, request):
        if request.path.endswith("/Download/file"):
            return Reply(self.directory.file(request.query["uri"][0]))
        if request.path.endswith("/columnsconfig"):
            return Reply(json.dumps(MAST_COLUMNS).encode())
        asked = json.loads(parse_qs(request.body.decode())["request"][0])
        return Reply(json.dumps(self.directory.searched(asked)).encode())

    def tasoc(self, request):
        Table(self.kepler.classes).write(text := io.StringIO(), format="ascii.ecsv")
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            archive.writestr("keplerq9v3/targets.ecsv", text.getvalue())
        return Reply(file.getvalue())

    def mast(self, request):
        name = re.fullmatch(r"/mast/(\d{4})/(\1\d{5})/kplr\2-(\d{13})_llc\.fits", request.path)
        file = name and self.kepler.file(int(name[2]), name[3], self.kepler_release)
        return Reply(file) if file else Reply(b"<Error><Code>NoSuchKey</Code></Error>", 404)
