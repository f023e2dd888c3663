"""The manual's Python examples, as they are written. It runs beside Dask's tests."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLES = {
    f"{page.stem}-{number}": code
    for page in sorted(DOCS.rglob("*.md"))
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.S), 1)
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_it_runs(name, market):
    Path("market").symlink_to(market)
    Path("example.py").write_text(EXAMPLES[name])
    done = subprocess.run([sys.executable, "example.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for promised in re.findall(r"# prints (.*)", EXAMPLES[name]):
        assert promised in done.stdout
