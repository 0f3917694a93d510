"""The examples of each released manual, a file for each page, beside its specs."""

from pathlib import Path

import pytest

from tests.docs import test_manual as manual

PAGES = sorted(Path(__file__).parent.glob("manual-*/*.txt"))


@pytest.mark.filterwarnings("ignore::msbnlang.diagnostics.InputWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}/{page.stem}")
def test_examples_still_run(page, tmp_path, write, monkeypatch):
    assert manual.examples(page)
    monkeypatch.setattr(manual, "ROOT", page.parent)
    manual.test_examples_run(page, tmp_path, write, monkeypatch)
