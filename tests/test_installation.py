"""The tests' environment has more packages than a user's, which would hide a missing dependency."""

import ast
import sys
from importlib.metadata import packages_distributions, requires
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import affectdyn
from affectdyn.views.report.page import _LIBRARIES


def installed_with(package, extras=(), above=()):
    needs = [Requirement(each) for each in requires(package) or ()]
    needs = [x for x in needs if not x.marker or any(x.marker.evaluate({"extra": e}) for e in ("", *extras))]
    below = (installed_with(x.name, x.extras, (*above, package)) for x in needs if x.name not in above)
    return {canonicalize_name(package)}.union(*below)


def imports(path):
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    names = [x.module for x in nodes if isinstance(x, ast.ImportFrom)]
    names += [alias.name for x in nodes if isinstance(x, ast.Import) for alias in x.names]
    return {name.partition(".")[0] for name in names} - {"affectdyn", *sys.stdlib_module_names}


def test_the_source_imports_only_what_is_installed_with_it():
    modules = set().union(*map(imports, Path(affectdyn.__file__).parent.rglob("*.py")))
    owners, present = packages_distributions(), installed_with("affectdyn", ["cluster", "explorer"])
    assert {x for x in modules if not present & set(map(canonicalize_name, owners[x]))} == set()


def test_the_report_asks_for_the_versions_of_installed_libraries_only():
    assert set(_LIBRARIES) <= installed_with("affectdyn")
