"""Defaults that a spec's other steps imply, for `Setting(implied=...)`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from msbnlang.settings.step import Implication, PlannedStep


def all_results(kind: str) -> Implication:
    """Every step whose result is of this kind. They then run first."""
    return lambda _, steps: [each.name for each in steps if each.step.result == kind] or None


def asked_of_network(setting: str, by: Sequence[str]) -> Implication:
    """That setting of the first step of these kinds to ask about this network, or a refit of it."""

    def asked(name: str, steps: Sequence[PlannedStep]) -> Any:
        networks = [name]
        for network in networks:
            for user in (each for each in steps if each.settings.get("network") == network):
                if user.step.name in by and setting in user.settings:
                    return user.settings[setting]
                if user.step.result == "network" and user.name not in networks:
                    networks.append(user.name)
        return None

    return asked
