"""What pyAgrum, pgmpy and bnlearn make of a file, without any of our own reading code.

Each gives, by name, a variable's parents and its table with an axis for each, the variable last.
"""

import subprocess
from importlib import import_module

import numpy as np

from msbnlang.formats.exchange.safe_names import safe_names
from msbnlang.model.gates import table_of

R_PROGRAM = """
path <- commandArgs(TRUE)[1]
for (node in (if (grepl("bif$", path)) bnlearn::read.bif else bnlearn::read.net)(path))
  cat(node$node, rev(node$parents), "|", sprintf("%.17g", node$prob), "\\n")
"""


def pyagrum_model(path):
    import pyagrum

    model = pyagrum.BayesNet()
    loaders = {"bif": "loadBIF", "net": "loadNET", "xdsl": "loadXDSL", "xmlbif": "loadBIFXML"}
    getattr(model, loaders[path.suffix[1:]])(str(path))
    return model


def pgmpy_model(path):
    from pgmpy import readwrite

    readers = {
        "bif": "BIFReader",
        "net": "NETReader",
        "xdsl": "XDSLReader",
        "xmlbif": "XMLBIFReader",
    }
    return getattr(readwrite, readers[path.suffix[1:]])(str(path)).get_model()


def by_pyagrum(path):
    model = pyagrum_model(path)
    return {
        name: (model.cpt(name).names[:0:-1], model.cpt(name).toarray()) for name in model.names()
    }


def by_pgmpy(path):
    cpds = pgmpy_model(path).cpds
    return {cpd.variable: (cpd.variables[1:], np.moveaxis(cpd.values, 0, -1)) for cpd in cpds}


def run_r(text, path):
    program = path.with_name("program.R")
    program.write_text(text)
    command = ["Rscript", program, path]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def by_bnlearn(path):
    output = run_r(R_PROGRAM, path)
    lines = [[part.split() for part in line.split("|")] for line in output.splitlines()]
    return {name: (parents, np.array(values, float)) for (name, *parents), values in lines}


def names_in(extension, network):
    dialect = import_module(f"msbnlang.formats.{extension}").DIALECT
    return safe_names(network.nodes, dialect.variables, "v")


def largest_error(seen, network, names=None):
    """`names` gives the name in the file of each variable that was renamed."""
    names = {name: name for name in network.nodes} | (names or {})
    assert set(seen) == set(names.values())
    error = 0.0
    for name, ours in network.parents.items():
        parents, table = seen[names[name]]
        assert len(parents) == len(ours)
        axes = [[names[parent] for parent in ours].index(parent) for parent in parents]
        expected = table_of(network, name).reshape(network.family_shape(name))
        error = max(error, abs(expected.transpose(*axes, -1).ravel() - table.ravel()).max())
    return error
