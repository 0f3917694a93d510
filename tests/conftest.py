import os
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever of our modules are loaded, so its examples would
# depend on which tests a worker had run before. It has no setting for that.
providers.is_local_module_file = lambda path: False

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of public networks, fault trees and example cases, beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        # In CI a skip would hide that these tests had stopped running.
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("the public test files are not in ../shared")
    return folder


@pytest.fixture
def write(tmp_path):
    """Writes a file into a scratch folder and returns its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
