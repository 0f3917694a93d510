"""One method for each rule of the grammar, which turns its children into syntax."""

from __future__ import annotations

from typing import Any

from msbnlang.language import syntax
from msbnlang.language.syntax import Block, Token, make_token

Children = list[Any]


def unescape(spelling: str) -> str:
    return "\\".join(part.replace('\\"', '"') for part in spelling[1:-1].split("\\\\"))


class Builder:
    def start(self, children: Children) -> Children:
        statements: Children = []
        for child in children:
            if not isinstance(child, Token):
                statements.append(child)
            elif statements and isinstance(step := statements[-1], syntax.Step):
                # What could not be read may have been the rest of this step.
                statements[-1] = step if step.body.items else step._replace(body=Block([], True))
        return statements

    def model(self, children: Children) -> syntax.Model:
        return syntax.Model(*children)

    def import_(self, children: Children) -> syntax.Import:
        return syntax.Import(*children)

    def states(self, children: Children) -> syntax.States:
        return syntax.States(*children)

    def var(self, children: Children) -> syntax.Var:
        hidden, keyword, names, _colon, states, cuts, description = children
        return syntax.Var(hidden or keyword, names, states, cuts, description)

    def cuts(self, children: Children) -> Any:
        return children[0]

    def subnet(self, children: Children) -> syntax.Subnet:
        return syntax.Subnet(*children)

    def hypertree(self, children: Children) -> syntax.Hypertree:
        return syntax.Hypertree(*children)

    def hyperlinks(self, children: Children) -> syntax.Hyperlinks:
        return syntax.Hyperlinks(children)

    def network(self, children: Children) -> syntax.Network:
        return syntax.Network(*children)

    def arcs(self, children: Children) -> syntax.Arcs:
        weight = children[-1]
        return syntax.Arcs(children[:-1:2], children[1:-1:2], weight and weight.number)

    def cpt(self, children: Children) -> syntax.Cpt:
        keyword, name, _bar, parents, *_equals, body = children
        return syntax.Cpt(keyword, name, parents or [], body)

    def common(self, children: Children) -> syntax.Common:
        return syntax.Common(children[0], *children)

    def network_block(self, children: Children) -> Block[Any]:
        joined: Children = []
        for child in children:
            match joined[-1] if isinstance(child, syntax.Common) else None:
                case syntax.Arcs([[keyword]], [], None) if keyword.spelling == "common":
                    joined[-1] = child._replace(keyword=keyword)
                case _:
                    joined.append(child)
        return self.step_block(joined)

    def row(self, children: Children) -> syntax.Row:
        return syntax.Row(children[:-1], children[-1])

    def gate(self, children: Children) -> syntax.Gate:
        return syntax.Gate(children[0], children[1], children[2:])

    def argument(self, children: Children) -> syntax.Argument:
        return syntax.Argument(children[:-1], children[-1])

    def condition(self, children: Children) -> syntax.Condition:
        return syntax.Condition(*children)

    def expert(self, children: Children) -> syntax.Expert:
        keyword, name, *rest = children
        weights = [part.number for part in rest if isinstance(part, syntax.Weight)]
        scopes = [part.names for part in rest if isinstance(part, syntax.Scope)]
        scope = [member for names in scopes for member in names] if scopes else None
        body = next(part for part in rest if isinstance(part, Block | Token))
        return syntax.Expert(keyword, name, weights, scope, body)

    def weight(self, children: Children) -> syntax.Weight:
        return syntax.Weight(*children)

    def scope(self, children: Children) -> syntax.Scope:
        return syntax.Scope(*children)

    def constraints(self, children: Children) -> syntax.Constraints:
        return syntax.Constraints(*children)

    def rule(self, children: Children) -> syntax.Rule:
        return syntax.Rule(*children)

    def tiers(self, children: Children) -> syntax.Tiers:
        return syntax.Tiers(children[0], children[1::2])

    def step(self, children: Children) -> syntax.Step | syntax.Timeline:
        kind, name, path, body = children
        statement = syntax.Timeline if kind == "timeline" else syntax.Step
        return statement(kind, name, path, body or Block([]))

    def setting(self, children: Children) -> syntax.Setting:
        return syntax.Setting(*children)

    def emit(self, children: Children) -> syntax.Emit:
        keyword, names, _as, formats = children
        return syntax.Emit(keyword, names, formats)

    def range(self, children: Children) -> syntax.Range:
        return syntax.Range(*children)

    def list(self, children: Children) -> syntax.List:
        return syntax.List(children[0], children[1:])

    def mapping(self, children: Children) -> syntax.Mapping:
        return syntax.Mapping(children[0], children[1:])

    def path(self, children: Children) -> Token:
        """Unlike a name, a path is not normalised: file systems tell the forms apart."""
        string = children[0]
        text = unescape(string.spelling)
        return make_token(text, string.type, string.source, string.start, string.end)

    def keyword(self, children: Children) -> Any:
        children[0].type = "IDENT"
        return children[0]

    def names(self, children: Children) -> Children:
        return children

    def step_block(self, children: Children) -> Block[Any]:
        items = [child for child in children if not isinstance(child, Token)]
        broken = any(child.type == "BROKEN" for child in children if isinstance(child, Token))
        return Block(items, broken, (children[0], children[-1]))

    entry = setting
    name_set = state_set = origins = names
    hypertree_block = row_block = expert_block = constraint_block = step_block
