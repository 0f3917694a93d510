"""Which column is which: a variable, a setting's column, or one to ignore."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from msbnlang.diagnostics import InputError, listing, refuse, suggest, warn
from msbnlang.model.text.matching import claims, plain_number, state_key
from msbnlang.model.text.spelling import quote, spell_name
from msbnlang.model.variable import Variable
from msbnlang.records.options import Options
from msbnlang.records.sheet import UNDECODED, Sheet, wrong_encoding
from msbnlang.records.values.cells import cleaned, unguarded
from msbnlang.records.values.discovery import Content, Profile, declaration, examine
from msbnlang.records.values.numbers import is_number
from msbnlang.records.values.times import is_date

_MANY_VALUES = (Content.IDENTIFIERS, Content.TEXT)


@dataclass
class Roles:
    variables: dict[str, Variable] = field(default_factory=dict)
    """With or without a column."""
    columns: dict[str, int] = field(default_factory=dict)
    """By variable."""
    special: dict[str, int] = field(default_factory=dict)
    """The columns of `time`, `group` and `count`, by setting."""
    ignored: dict[str, str] = field(default_factory=dict)


def header_name(sheet: Sheet, column: int) -> str:
    return cleaned(sheet.headers[column]) or f"column {column + 1}"


def assign_roles(sheet: Sheet, options: Options) -> Roles:
    check_headers(sheet)
    roles = Roles(dict(options.variables), _named_columns(sheet, options))
    roles.special = {key: find_column(sheet, header) for key, header in options.special.items()}
    taken = {*roles.columns.values(), *roles.special.values()}
    spare = [column for column in range(len(sheet.headers)) if column not in taken]
    if options.variables:
        for name in roles.columns:
            roles.variables.setdefault(name, options.known[name])
        for column in (column for column in spare if is_used(sheet, column)):
            roles.ignored[header_name(sheet, column)] = "no such variable"
    else:
        named = {header_name(sheet, column): column for column in spare}
        roles.columns |= {name: at for name, at in named.items() if name not in options.ignore}
        _discover(sheet, options, roles)
    for name in [name for name in roles.columns if roles.variables[name].hidden]:
        roles.ignored[header_name(sheet, roles.columns.pop(name))] = "declared hidden"
    if not roles.columns and not (options.time or options.group):
        raise _nothing_to_read(sheet, options)
    for column in (*roles.columns.values(), *roles.special.values()):
        sheet.require_values(column)
    return roles


def check_headers(sheet: Sheet) -> None:
    seen: dict[str, int] = {}
    for column, header in enumerate(sheet.headers):
        if header.strip() and seen.setdefault(header_name(sheet, column), column) != column:
            raise _duplicate(sheet, seen[header_name(sheet, column)], column)


def _duplicate(sheet: Sheet, first: int, second: int) -> InputError:
    return refuse(
        f"duplicate header: columns {first + 1} and {second + 1} of {sheet.title} are both "
        f"`{header_name(sheet, first)}`",
        "rename or remove one of them",
        sheet.span(sheet.header_row, second),
    )


def _found(sheet: Sheet, headers: Iterable[str]) -> dict[str, int]:
    claimed = claims(dict.fromkeys(headers), map(unguarded, sheet.headers))
    for columns in claimed.values():
        if len(columns) > 1:
            raise _duplicate(sheet, *columns[:2])
    return {header: columns[0] for header, columns in claimed.items()}


def find_column(sheet: Sheet, header: str) -> int:
    if (column := _found(sheet, [header]).get(header)) is None:
        raise _no_such_column(sheet, header)
    return column


def _no_such_column(sheet: Sheet, header: str) -> InputError:
    headers = [header_name(sheet, column) for column in range(len(sheet.headers))]
    message = f"{sheet.title} has no column `{header}`"
    return refuse(message, suggest(header, headers, "columns"), sheet.span(sheet.header_row))


def _named_columns(sheet: Sheet, options: Options) -> dict[str, int]:
    found = _found(sheet, options.headers.values())
    for header in options.columns.values():
        if header not in found:
            raise _no_such_column(sheet, header)
    return {name: found[header] for name, header in options.headers.items() if header in found}


def is_used(sheet: Sheet, column: int) -> bool:
    return bool(sheet.headers[column].strip()) or not sheet.columns[column].is_empty


def _discover(sheet: Sheet, options: Options, roles: Roles) -> None:
    """Give each column a variable, from an imported network or from its own cells."""
    columns, roles.columns = sorted(roles.columns.items(), key=lambda item: item[1]), {}
    measurements = []
    for name, column in columns:
        if (variable := options.known.get(name)) is None:
            blank = options.blank.get(name)
            blank = None if blank is None or state_key(blank) in options.markers else blank
            profile = examine(sheet, column, options.missing_of(name), blank)
            if profile.content is Content.MEASUREMENTS:
                measurements.append((name, column))
            if profile.content is not Content.STATES:
                if is_used(sheet, column):
                    roles.ignored[name] = profile.content
                continue
            if profile.slips:
                raise _slip(sheet, column, name, profile)
            variable = Variable(name, profile.states)
            if profile.twins:
                raise _twins(sheet, column, variable, profile.twins)
        roles.variables[name], roles.columns[name] = variable, column
    if measurements and options.known.keys().isdisjoint(roles.variables):
        name, column = measurements[0]
        raise refuse(
            f"{sheet.title} has measurements, not states, under "
            f"{listing(name for name, _ in measurements)}",
            f"declare the variables to read, as in `var {spell_name(name)}: measured`; "
            "`msbnc init` writes a spec that declares them all",
            sheet.span(sheet.header_row, column),
        )
    if unfit := [n for n, why in roles.ignored.items() if why in _MANY_VALUES]:
        warn(
            f"{listing(unfit)} of {sheet.title} left out, as identifiers or free text",
            "to use such a column, declare the variables with `var`, giving its states or `cuts`",
        )


def _slip(sheet: Sheet, column: int, name: str, profile: Profile) -> InputError:
    slips = set(map(state_key, profile.slips))
    faulty = np.array([state_key(cleaned(text)) in slips for text in sheet.columns[column].texts])
    declared = declaration(Variable(name, (*profile.states, *profile.slips)))
    return sheet.refuse_cells(
        column,
        faulty,
        f"seems a slip among {listing(profile.states)}",
        f"mend it, or add {quote(sheet.first_text(column, faulty))} to `missing` if it means no "
        f"value; if it is a state, declare the variables: `{declared}`",
    )


def _twins(sheet: Sheet, column: int, variable: Variable, twins: tuple[str, ...]) -> InputError:
    difference = "letter case" if twins[0].lower() == twins[1].lower() else "spelling"
    return sheet.refuse_cells(
        column,
        np.array([cleaned(text) == twins[0] for text in sheet.columns[column].texts]),
        f"differs from {listing(twins[1:])} only in {difference}, which may have a meaning here",
        f"declare the variables, listing just one of them if they are the same state: "
        f"`{declaration(variable)}`",
    )


def lacks_header(sheet: Sheet) -> bool:
    """Whether most of the first row is numbers, or texts that recur below it."""
    headers = [header.strip() for header in sheet.headers]
    numbers = [plain_number(header) for header in headers if header]
    # Years, and the numbers that a data frame gives its columns.
    counts_up = None not in numbers and len(numbers) > 2 and {*np.diff(np.array(numbers))} == {1}
    if not sheet.header_row or counts_up or numbers == [0, 1]:
        return False
    pairs = zip(headers, sheet.columns, strict=True)
    values = sum(is_number(h) or is_date(h) or h in cells.texts for h, cells in pairs if h)
    return 2 * values > len(numbers)


def require_header(sheet: Sheet, options: Options) -> None:
    found = claims(options.expected, map(unguarded, sheet.headers))
    is_garbled = sheet.has_stray_bytes and any(UNDECODED in header for header in sheet.headers)
    if is_garbled and (not options.variables or len(found) < len({*options.expected})):
        raise wrong_encoding(sheet.span(sheet.header_row))
    if not found and not options.header and lacks_header(sheet):
        names = stand_in_header(sheet)
        raise refuse(
            f"row {sheet.header_row} reads like a record, so the header is missing",
            f"does the file have one? If not, name its {len(names)} columns in the `data` step: "
            f"`header = [{', '.join(names[:12])}{', ...' * (len(names) > 12)}]`",
            sheet.span(sheet.header_row),
        )


def stand_in_header(sheet: Sheet) -> list[str]:
    return [f"Column{at + 1}" for at in range(len(sheet.headers))]


def _nothing_to_read(sheet: Sheet, options: Options) -> InputError:
    headers = listing(header_name(sheet, column) for column in range(len(sheet.headers)))
    if options.variables:
        return refuse(
            f"{sheet.title} has no column for any of {listing(options.variables)}",
            f'its columns are {headers}; match them with `columns = {{Variable: "Its header"}}`',
            sheet.span(sheet.header_row),
        )
    message = f"no column of {sheet.title} holds states"
    return refuse(message, "declare the variables with `var`", sheet.span(sheet.header_row))
