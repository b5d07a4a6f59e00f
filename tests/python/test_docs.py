"""Runs each block of Python in the manual: under the launcher that it needs, or else alone."""
import re
import sys

import pytest

from launching import HERE, assert_succeeded, execute, launch, needs_torch, torchrun

ROOT = HERE.parents[1]
BLOCKS = [pytest.param(code, id=f"{page.stem}-{number}", marks=[needs_torch] * ("torch" in code))
          for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
          for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.S))]


def test_there_are_blocks():
    assert len(BLOCKS) >= 4


@pytest.mark.parametrize("code", BLOCKS)
def test_a_block_runs(code, tmp_path):
    script = tmp_path / "block.py"
    script.write_text(code)
    if "init_process_group" in code:
        assert_succeeded(torchrun(2, script, cwd=tmp_path))
    elif "connect(" in code:
        assert_succeeded(launch(2, script, cwd=tmp_path))
    else:
        assert_succeeded(execute(sys.executable, script, cwd=tmp_path))
