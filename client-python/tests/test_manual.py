"""The Python in the manual. The cli module's AlertsGuideIT runs that of the guide."""

import re
import subprocess
import sys

import pytest
from brokers import ENVIRONMENT, ROOT, Broker


def examples(page):
    found = re.findall(r"^```python[^\n]*\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.M | re.S)
    assert len(found) > 2
    return found


def test_the_examples_print_what_they_say(tmp_path):
    with Broker(tmp_path, "--retain", "orders/#=24h") as broker:
        for example in examples("python.md"):
            command = [sys.executable, "-W", "error", "-c", example.replace("127.0.0.1:7373", broker.address)]
            environment = {**ENVIRONMENT, "SLUICE_SERVER": broker.address}
            run = subprocess.run(command, env=environment, text=True, capture_output=True)
            assert (run.returncode, run.stderr) == (0, "")
            assert run.stdout.splitlines() == re.findall(r"print\(.*  # (.*)", example)


@pytest.mark.parametrize("page", ["python.md", "alerts.md"])
@pytest.mark.parametrize("check", [["check"], ["format", "--diff"]], ids=["lint", "format"])
def test_the_examples_satisfy_ruff(page, check):
    for example in examples(page):
        command = [sys.executable, "-m", "ruff", *check, "--stdin-filename", "example.py"]
        run = subprocess.run(command, cwd=ROOT / "client-python", input=example, text=True, capture_output=True)
        assert run.returncode == 0, run.stdout + run.stderr
