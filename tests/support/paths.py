"""Where the tests find the project, and where they keep what they install."""

import sys
from pathlib import Path

from platformdirs import user_cache_path

ROOT = Path(__file__).parents[2]
CACHE = user_cache_path("a2a-connector-tests")
BIN = Path(sys.executable).parent
COMMAND = BIN / "a2a-connector"
UV = BIN / "uv"
