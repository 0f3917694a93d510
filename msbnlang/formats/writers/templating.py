"""Rendering the Jinja templates in `templates/`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import jinja2


@cache
def _environment() -> jinja2.Environment:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("msbnlang.templates", "."),
        autoescape=jinja2.select_autoescape(["html.j2", "svg.j2", "xml.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"sort_keys": True, "separators": (",", ":")}
    return environment


def render_template(template: str, /, **values: Any) -> str:
    """Names that end in `html.j2`, `svg.j2` or `xml.j2` escape markup by themselves."""
    return _environment().get_template(template).render(values)


def stream_template(template: str, /, **values: Any) -> Iterator[bytes]:
    """The same text a piece at a time, for what is too long to hold."""
    return map(str.encode, _environment().get_template(template).generate(values))
