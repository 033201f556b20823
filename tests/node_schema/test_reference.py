import pytest

from node_schema import BUILTIN, load_builtin
from scripts.reference import PAGE, page


def test_the_parameter_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "docs/parameters.md is stale: run scripts/reference"


@pytest.mark.parametrize("name", BUILTIN)
def test_the_reference_has_a_row_for_every_operation_parameter_and_option(name):
    section = page().split(f"## The `{name}` node")[1].split("\n## ")[0]
    for operation in load_builtin(name).operations.values():
        names = {operation.operation, *operation.form.names, *operation.option_names} - {"additionalOptions"}
        assert [one for one in names if f"\n| `{one}`" not in section] == []
