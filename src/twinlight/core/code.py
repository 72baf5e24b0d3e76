"""A digest of the code that a function can reach, without comments, docstrings or log messages.

Names are followed through imports of every form, a definition at a time, so that an edit counts
only where the edited function could be called. Other packages' code is not included.
"""

import ast
import hashlib
import sys
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

_VALUES = {"property", "cached_property"}
# Any other decorator may call a method by itself.
_PLAIN = {"classmethod", "staticmethod", "abstractmethod", "contextmanager", *_VALUES}


def _is_prose(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant()) | ast.Expr(ast.Call(ast.Attribute(ast.Name("log")))):
            return True
    return False


def _dotted(node: ast.expr) -> list[str]:
    """`a.b.c` as its names. The first is '' if the chain starts with anything but a name."""
    if isinstance(node, ast.Attribute):
        return [*_dotted(node.value), node.attr]
    return [node.id if isinstance(node, ast.Name) else ""]


@cache
def _chains(root: ast.AST) -> set[tuple[str, ...]]:
    """Every name that is read, with the attributes that follow it."""
    found, pending = set(), [root]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Attribute) or (
            isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        ):
            found.add(tuple(_dotted(node)))
            while isinstance(node, ast.Attribute):
                node = node.value
        pending += ast.iter_child_nodes(node)
    return found


def _defined(statement: ast.stmt) -> str:
    """The one name that a statement binds, if that is all that it does."""
    match statement:
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.TypeAlias(ast.Name(name)):
            return name
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return name
    return ""


_text = cache(ast.unparse)


class _Module:
    def __init__(self, name: str, path: Path) -> None:
        self.name, tree = name, ast.parse(path.read_bytes())
        package = name if path.stem == "__init__" else name.rpartition(".")[0]
        self.imports: dict[str, list[str]] = defaultdict(list)  # to dotted names in full
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    top = alias.name.partition(".")[0]
                    self.imports[alias.asname or top].append(alias.name if alias.asname else top)
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), package)
                for alias in node.names:
                    self.imports[alias.asname or alias.name].append(f"{source}.{alias.name}")
            elif isinstance(body := getattr(node, "body", None), list):
                body[:] = [statement for statement in body if not _is_prose(statement)]
        self.definitions: dict[str, list[ast.stmt]] = defaultdict(list)
        self.always: list[ast.stmt] = []  # whatever may act merely by being imported
        named = {chain[0] for statement in tree.body for chain in _chains(statement)}
        for statement in tree.body:
            if key := _defined(statement):
                self.definitions[key].append(statement)
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                # A private one that nothing names can be there only for what its decorator does.
                if key.startswith("_") and key not in named and statement.decorator_list:
                    self.always.append(statement)
            elif not (key and key in named) and not isinstance(
                statement, ast.Import | ast.ImportFrom
            ):
                self.always.append(statement)


@cache
def _module(package: str, name: str) -> _Module | None:
    top, *parts = name.split(".")
    if top != package:
        return None
    place = Path(sys.modules[package].__path__[0], *parts)
    files = (path for path in (place / "__init__.py", place.with_suffix(".py")) if path.is_file())
    return next((_Module(name, path) for path in files), None)


class _Reach:
    """The code that some definitions need. A method counts once its name is used anywhere."""

    def __init__(self, package: str) -> None:
        self.package, self.texts = package, set[str]()
        self._seen, self._opened = set[ast.AST](), set[str]()
        self._called, self._read = set[str](), set[str]()
        self._methods: list[tuple[_Module, str, ast.FunctionDef]] = []

    def _resolve(
        self, module: _Module, chain: tuple[str, ...], visited: frozenset[Any] = frozenset()
    ) -> Iterator[tuple[_Module, ast.stmt]]:
        """The definitions that a dotted name in `module` stands for; all of a bare module's."""
        if (step := (module.name, chain[:1])) in visited:
            return
        self._open(module)
        if not chain:
            for key in {*module.definitions, *module.imports}:
                yield from self._resolve(module, (key,), visited | {step})
            return
        first, *rest = chain
        yield from ((module, own) for own in module.definitions.get(first, ()))
        starred = [source.replace("*", first) for source in module.imports.get("*", ())]
        for source in (*module.imports.get(first, ()), *starred):
            if source not in starred:
                self.texts.add(f"{module.name}: {first} is {source}")
            parts = (*source.split("."), *rest)
            for size in range(len(parts), 0, -1):
                if other := _module(self.package, ".".join(parts[:size])):
                    yield from self._resolve(other, parts[size:], visited | {step})
                    break

    def _open(self, module: _Module) -> None:
        if module.name not in self._opened:
            self._opened.add(module.name)
            self.texts.add(f"{module.name}: {list(map(_text, module.always))}")  # in their order
            for statement in module.always:
                self._take(module, "", statement)

    def _calls_itself(self, module: _Module, kind: ast.ClassDef) -> bool:
        """Whether it extends another package's class, which may call any method by itself."""
        for base in (own for own in map(_dotted, kind.bases) if own != ["ABC"]):
            found = list(self._resolve(module, tuple(base)))
            if not found or any(
                isinstance(own, ast.ClassDef) and self._calls_itself(home, own)
                for home, own in found
            ):
                return True
        return False

    def _take(self, module: _Module, owner: str, node: ast.stmt) -> None:
        if node in self._seen:
            return
        self._seen.add(node)
        members = set()  # which are taken anyway, and say nothing of others with their names
        if isinstance(node, ast.ClassDef) and self._calls_itself(module, node):
            members = {("self", _defined(own)) for own in node.body}
        elif isinstance(node, ast.ClassDef):
            methods = [
                own
                for own in node.body
                if isinstance(own, ast.FunctionDef)
                and not own.name.startswith("__")
                and {_dotted(mark)[-1] for mark in own.decorator_list} <= _PLAIN
            ]
            self._methods += [(module, node.name, own) for own in methods]
            node = copy(node)
            node.body = [own for own in node.body if own not in methods]
        self.texts.add(f"{module.name}.{owner}: {_text(node)}")
        for chain in _chains(node):
            attributes = chain[2:] if chain[:2] in members else chain[1:]
            self._read.update(attributes)
            self._called.update(attributes[-1:])
            for home, definition in self._resolve(module, chain):
                self._take(home, "", definition)

    def add(self, root: Any) -> None:
        """A function counts without its decorators, which only declare or compile it."""
        module = _module(self.package, root.__module__)
        if not module or root.__qualname__ not in module.definitions:
            raise LookupError(f"{root} is not defined at the top of a module of {self.package}")
        self._open(module)
        for definition in module.definitions[root.__qualname__]:
            if isinstance(definition, ast.FunctionDef):
                definition = copy(definition)
                definition.decorator_list = []
            self._take(module, "", definition)
        while due := [own for own in self._methods if self._is_due(own[2])]:
            for method in due:
                self._take(*method)

    def _is_due(self, method: ast.FunctionDef) -> bool:
        is_value = any(_dotted(mark)[-1] in _VALUES for mark in method.decorator_list)
        used = self._read if is_value else self._called
        return method not in self._seen and method.name in used


@cache
def code_digest(*roots: Any) -> str:
    """A hash of some functions or classes of one package, and of all there that they can reach."""
    reach = _Reach(roots[0].__module__.partition(".")[0])
    for root in roots:
        reach.add(root)
    return hashlib.sha256("\n".join(sorted(reach.texts)).encode()).hexdigest()[:16]
