"""Rendering the Jinja templates in `templates/`."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import TYPE_CHECKING, Any

import platformdirs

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
        bytecode_cache=_bytecode_cache(),
    )
    environment.policies["json.dumps_kwargs"] = {"sort_keys": True, "separators": (",", ":")}
    return environment


def _bytecode_cache() -> jinja2.BytecodeCache:
    """Compiling the report's templates takes as long as learning a small plant."""
    import jinja2

    class Forgiving(jinja2.FileSystemBytecodeCache):
        """A damaged file, a read-only home or a full disk costs the cache, not the run."""

        def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
            with suppress(OSError, EOFError, UnpicklingError):
                super().load_bytecode(bucket)

        def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
            with suppress(OSError):
                Path(self.directory).mkdir(mode=0o700, parents=True, exist_ok=True)
                super().dump_bytecode(bucket)

    # Jinja checks a template's text, but not the settings in this file that it was compiled with.
    stamp = f"{jinja2.__version__}-{zlib.crc32(Path(__file__).read_bytes()):x}"
    return Forgiving(platformdirs.user_cache_dir("msbnlang"), f"template-{stamp}-%s")


def render_template(template: str, /, **values: Any) -> str:
    """Names that end in `html.j2`, `svg.j2` or `xml.j2` escape markup by themselves."""
    return _environment().get_template(template).render(values)


def stream_template(template: str, /, **values: Any) -> Iterator[bytes]:
    """The same text a piece at a time, for what is too long to hold."""
    return map(str.encode, _environment().get_template(template).generate(values))
