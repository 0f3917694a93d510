"""Open-PSA text, built from parts."""

A, B, C = (f'<basic-event name="{name}"/>' for name in "abc")
YEAR = '<attributes><attribute name="mission-time" value="8760"/></attributes>'


def tag(name, *parts):
    """A number among the parts is a `<float>`."""
    inner = "".join(p if isinstance(p, str) else f'<float value="{p}"/>' for p in parts)
    return f"<{name}>{inner}</{name.split()[0]}>"


def define(kind, name, *parts):
    return tag(f'define-{kind} name="{name}"', *parts)


def model(*lines):
    """Each argument has a line of its own, from line 2."""
    return "\n".join(
        ['<opsa-mef><define-fault-tree name="t">', *lines, "</define-fault-tree></opsa-mef>"]
    )


EVENTS = [
    define("basic-event", name, chance) for name, chance in (("a", 0.1), ("b", 0.2), ("c", 0.3))
]


TIME = "<system-mission-time/>"


def whole(*lines):
    """A model with a mission of a year. Each argument has a line of its own, from line 2."""
    return "\n".join([f"<opsa-mef>{YEAR}", *lines, "</opsa-mef>"])


def ref(kind, name):
    return f'<{kind} name="{name}"/>'
