"""What to show of a name, as Markdown."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterable, Iterator

from msbnlang.diagnostics import counted
from msbnlang.language.checker import Analysis
from msbnlang.lsp.symbols import Occurrence
from msbnlang.model.beliefs import Expert
from msbnlang.model.network import Network
from msbnlang.model.text.spelling import quote, spell_name, spell_state
from msbnlang.model.variable import Variable
from msbnlang.settings.step import REQUIRED, Setting
from msbnlang.steps import find_step

_MOST_LISTED = 20


def hover_text(analysis: Analysis, target: Occurrence) -> str:
    name, declarations = target.token, analysis.spec.declarations
    match target.role:
        case "step":
            return (inspect.getdoc(find_step(name).function) or "").partition("\n\n")[0]
        case "setting":
            return setting_help(find_step(target.owner).settings[name])
        case "variable" if not target.owner and name in (known := known_variables(analysis)):
            return _code(_about_variable(known[name], analysis))
        case "subnet" if name in declarations.sectioning.subnets:
            members = _listed(map(spell_name, declarations.sectioning.subnets[name]))
            links = [link for link in declarations.sectioning.hyperlinks if name in link]
            notes = [f"# {' -- '.join(map(spell_name, link))}" for link in links]
            return _code([f"subnet {spell_name(name)} {{{members}}}", *notes])
        case "result" if name in analysis.named:
            return _code([_about_result(name, analysis.named[name])])
        case "state":
            return _code([f"{spell_state(name)}  # a state ({target.owner})"])
        case "state set":
            return _code([f"states {spell_name(name)}"])
    return ""


def known_variables(analysis: Analysis) -> dict[str, Variable]:
    """Those declared, then those that come from files and steps."""
    known = dict(analysis.spec.declarations.variables)
    for result in analysis.named.values():
        for name, variable in (getattr(result, "variables", None) or {}).items():
            if not variable.lag:
                known.setdefault(name, variable)
    return known


def setting_help(setting: Setting) -> str:
    text = f"{setting.help[:1].upper()}{setting.help[1:]}."
    if setting.kind:
        text += f" Takes {setting.kind.describe()}."
    if setting.default is REQUIRED and not setting.declared:
        return f"{text} Required."
    if isinstance(setting.default, str | float | int):
        return f"{text} Default: `{str(setting.default).lower()}`."
    return text


def show_states(variable: Variable) -> str:
    states = _listed(map(spell_state, variable.states))
    return "measured" if variable.measured else f"{{{states}}}"


def _about_variable(variable: Variable, analysis: Analysis) -> Iterator[str]:
    name, declarations = variable.name, analysis.spec.declarations
    line = f"{'hidden ' * variable.hidden}var {spell_name(name)}: {show_states(variable)}"
    if variable.cuts:
        line += f" cuts [{_listed(f'{cut:g}' for cut in variable.cuts)}]"
    yield f"{line} {quote(variable.description)}" if variable.description else line
    if subnets := declarations.sectioning.holders.get(name):
        yield f"# in {_listed(subnets)}"
    for network in declarations.networks.values():
        if parents := network.parents.get(name):
            yield f"# parents in {network.name}: {_listed(parents)}"
    for expert in declarations.experts.values():
        if causes := [parent for parent, child in expert.arcs if child == name]:
            yield f"# causes according to {expert.name}: {_listed(causes)}"


def _about_result(name: str, found: object) -> str:
    if isinstance(found, Expert):
        arcs = counted(len(found.arcs), "arc")
        return f"expert {spell_name(name)} weight {found.weight:g}  # {arcs}"
    sizes = [counted(len(found.arcs), "arc")] if isinstance(found, Network) else []
    if variables := getattr(found, "variables", None):
        sizes.insert(0, counted(len(variables), "variable"))
    return f"{getattr(found, 'kind', '')} {spell_name(name)}" + f"  # {', '.join(sizes)}" * bool(
        sizes
    )


def _listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(names[:_MOST_LISTED] + ["..."] * (len(names) > _MOST_LISTED))


def _code(lines: Iterable[str]) -> str:
    """Fenced so that nothing in a name or description can end the block."""
    text = "\n".join(lines)
    fence = max(["``", *re.findall("`+", text)], key=len) + "`"
    return f"{fence}msbn\n{text}\n{fence}"
