"""Rewrites the parts of the manual that come from the code: `python -m docs.generate`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from docs.interface import interface
from msbnlang import limits
from msbnlang.settings.kinds import Range
from msbnlang.settings.step import REQUIRED, Setting
from msbnlang.steps import find_step, step_names

DOCS = Path(__file__).parent
MARKER = "<!-- Generated from here on by `python -m docs.generate`. -->\n"


def steps() -> Iterator[str]:
    for step in map(find_step, sorted(step_names())):
        yield from ("", f"## {step.name}", "", step.__doc__.splitlines()[0], "")
        yield from ("| setting | takes | default | meaning |", "|---|---|---|---|")
        for name, setting in step.settings.items():
            takes = setting.kind.describe() if setting.kind else "*Python only*"
            yield f"| `{name}` | {takes} | {_default(setting)} | {setting.help} |"


def _default(setting: Setting) -> str:
    if setting.default is REQUIRED:
        return "*required*"
    if setting.declared:
        return "as declared"
    if isinstance(setting.kind, Range) and isinstance(setting.default, tuple):
        return f"`{'..'.join(map(str, dict.fromkeys(setting.default)))}`"
    return "" if setting.default in (None, (), {}) else f"`{_spelled(setting.default)}`"


def _spelled(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_spelled, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def sizes() -> Iterator[str]:
    yield from ("", "| at most | of |", "|---:|---|")
    for limit in vars(limits).values():
        if isinstance(limit, limits.Limit):
            yield f"| {limit.most:,} | {limit.what} |"


def pages() -> dict[Path, str]:
    """Each page as it should be: its written start, then its generated end."""
    endings = {
        DOCS / "steps.md": steps(),
        DOCS / "limits.md": sizes(),
        DOCS / "python.md": interface(),
    }
    return {
        path: path.read_text("utf-8").split(MARKER)[0] + MARKER + "\n".join(lines) + "\n"
        for path, lines in endings.items()
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8")
