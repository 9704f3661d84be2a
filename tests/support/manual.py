"""The README and the pages under docs/, and the examples in them."""

import re
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "models/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


class Example(NamedTuple):
    place: str  # page and line
    text: str


def examples(language):
    return [
        Example(place(page, block), block[2])
        for page in PAGES
        for block in FENCED.finditer(page.read_text())
        if block[1] == language
    ]


def each(found):
    """Runs a test once for each example, which it is given as `text`."""
    assert found, "the manual has no such example, or it was not recognised"
    return pytest.mark.parametrize("text", [pytest.param(example.text, id=example.place) for example in found])


def place(page, match):
    line = match.string.count("\n", 0, match.start()) + 1
    return f"{page.relative_to(ROOT)}:{line}"
