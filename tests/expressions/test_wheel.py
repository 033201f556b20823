import subprocess
import sys
import zipfile

import pytest

from tests.support.paths import ROOT, UV


@pytest.mark.slow
def test_the_wheel_holds_the_engines_scripts(tmp_path):
    subprocess.run([UV, "build", "--quiet", "--wheel", "--python", sys.executable, "-o", tmp_path, ROOT], check=True)
    scripts = {path.relative_to(ROOT).as_posix() for path in (ROOT / "connector/expressions/runtime").glob("*.js")}
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert scripts and scripts <= set(wheel.namelist())
