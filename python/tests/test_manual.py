import re

import pytest
from conftest import REPOSITORY


@pytest.mark.parametrize("page", ["python.md", "sweeps.md"])
def test_the_manuals_python_runs(page, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs" / page).read_text(), re.DOTALL)
    monkeypatch.chdir(REPOSITORY)
    assert blocks
    for block in blocks:
        exec(block, {})  # noqa: S102
