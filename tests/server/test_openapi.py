"""The server against its own schema."""

import subprocess
import sys

import pytest
from conftest import write
from servers import STORED, in_thread

# A schema cannot say which fields hold a model's text, nor which precision it reaches. Those requests get 413 or 422.
SETTINGS = """
[checks.positive_data_acceptance]
expected-statuses = ["200", "413", "422"]
[checks.negative_data_rejection]
expected-statuses = ["400", "401", "413", "415", "422"]
"""


@pytest.mark.slow
@pytest.mark.parametrize(("model", "token"), [("format-3/paths", "s3cret"), ("format-1/single", None)])
def test_schemathesis_finds_no_fault(model, token):
    write("schemathesis.toml", SETTINGS)
    flags = ["--checks", "all", "--seed", "0", "--max-examples", "60", "--no-color"]
    if token:
        flags += ["--header", f"Authorization: Bearer {token}"]
    with in_thread(STORED / f"{model}.model", token) as client:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"http://127.0.0.1:{client.port}/openapi.json"]
        ran = subprocess.run([*command, *flags], capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "Tested: 5" in ran.stdout
