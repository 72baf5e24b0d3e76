"""Which edits change a digest of code, and which stages they reach."""

import json
import uuid
from importlib import import_module

import pytest
from helpers import Checkout, run

from twinlight.core import code

FILES = {
    "__init__": "from .inner import shown as shown",
    "top": """
from . import shown, other
from .stars import *
import PACKAGE.deep as deep
lazy from PACKAGE.shapes import Shape, Square
def work():
    '''A docstring.'''
    log.info("A message.")  # a comment
    return shown() + other.by_module() + starred() + deep.far() + Square().area() + Shape().sides
def beside(): return 1
""",
    "inner": """
LIMIT = 2
def shown(): return helper() + LIMIT
def helper(): return 3
def idle(): return 4
""",
    "other": """
def by_module(): return 5
def unasked(): return 6
@print
def _registered(): return 7
""",
    "stars": "def starred(): return 8",
    "deep": "def far(): return 9",
    "shapes": """
class Shape:
    @property
    def sides(self): return 10
    def area(self): return 11
    def unused(self): return 12
class Square(Shape, dict):
    def called_by_the_library(self): return 13
""",
}


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("A docstring", "Another", False),
        ("A message", "Another", False),
        ("# a comment", "\n\n# another", False),
        *((f"return {n}\n", "return 0\n", False) for n in (1, 4, 6, 12)),
        *((f"return {n}\n", "return 0\n", True) for n in (3, 5, 7, 8, 9, 10, 11, 13)),
        ("LIMIT = 2", "LIMIT = 0", True),
        ("import shown as", "import idle as", True),
    ],
)
def test_an_edit_counts_if_the_function_can_reach_it(tmp_path, monkeypatch, old, new, counts):
    package = tmp_path / f"p{uuid.uuid4().hex}"
    package.mkdir()
    for name, text in FILES.items():
        (package / f"{name}.py").write_text(text.replace("PACKAGE", package.name) + "\n")
    monkeypatch.syspath_prepend(tmp_path)
    work = import_module(f"{package.name}.top").work
    before = code.code_digest(work)
    (file,) = (own for own in package.glob("*.py") if old in own.read_text())
    file.write_text(file.read_text().replace(old, new))
    code.code_digest.cache_clear()
    code._module.cache_clear()
    assert (code.code_digest(work) != before) == counts


def test_a_kernel_is_compiled_again_when_one_that_it_calls_changes(tmp_path):
    (package := tmp_path / "kernels").mkdir()
    start = "from twinlight.core.kernels import compiled\n"
    (package / "outer.py").write_text(
        f"{start}from .inner import inner\n@compiled()\ndef outer(): return inner()"
    )
    ask = "from kernels.outer import outer; print(outer(), len(outer.stats.cache_hits))"
    said = []
    for value in (1, 1, 22):
        (package / "inner.py").write_text(f"{start}@compiled()\ndef inner(): return {value}")
        said.append(run("python", "-B", "-c", ask, cwd=tmp_path).split())
    assert said == [["1", "0"], ["1", "1"], ["22", "0"]]


DIGESTS = """
import json
from twinlight.core.code import code_digest
from twinlight.models.families import FAMILIES
from twinlight.workflow.stages import model
works = model.train_model, model.finish_model, model.embed_curves
print(json.dumps({
    f"{recipe} {work.__name__.split('_')[0]}": code_digest(work, family)
    for recipe, family in FAMILIES.items() for work in works
}))
"""


def of(recipes, works="train finish embed"):
    return {f"{recipe} {work}" for recipe in recipes.split() for work in works.split()}


@pytest.fixture(scope="module")
def digests(tmp_path_factory):
    project = Checkout(tmp_path_factory.mktemp("code"), {})

    def after(file, old, new):
        path = project.folder / "src/twinlight" / file
        before = path.read_text()
        assert old in before
        path.write_text(before.replace(old, new))
        try:
            return json.loads(run("python", "-B", "-c", DIGESTS, env=project.env))
        finally:
            path.write_text(before)

    return after, after("__init__.py", "", "")


@pytest.mark.parametrize(
    ("file", "old", "new", "reached"),
    [
        ("models/training/loop.py", "def optimise", "# A comment.\ndef optimise", set()),
        ("models/families.py", "OWN_DATA_RECIPE =", "ADDED = 1\nOWN_DATA_RECIPE =", set()),
        ("core/run.py", "map.parquet", "umap.parquet", set()),
        ("io/names.py", "hmjd", "hmjd an_alias", set()),
        ("io/columns.py", "star_name", "star_name an_alias", set()),
        (
            "models/training/loop.py",
            "foreach=True",
            "foreach=False",
            of("paper best falco sky", "train"),
        ),
        ("models/splithalf/loss.py", "1e-4", "1e-5", of("paper", "train")),
        ("core/lanes.py", "range(7)", "range(8)", of("paper", "train embed")),
        ("models/folded/network.py", "256, 16", "256, 8", of("best")),
        ("models/training/whitening.py", "1e-12", "1e-11", {"best finish", "sky train"}),
        ("models/falco/layers.py", "20, 400", "20, 500", of("falco", "finish")),
    ],
)
def test_an_edit_reaches_only_the_families_and_stages_that_run_it(digests, file, old, new, reached):
    after, before = digests
    assert {key for key, own in after(file, old, new).items() if own != before[key]} == reached
