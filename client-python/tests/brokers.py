"""A broker in a process of its own."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SLUICE = os.environ.get("SLUICE_COMMAND") or str(ROOT / "bin" / "sluice")
# These start sooner, and let many brokers share a machine.
ENVIRONMENT = {**os.environ, "JAVA_OPTS": "-XX:TieredStopAtLevel=1 -Xmx768m"}


def run_sluice(*arguments, stdin=""):
    command = [SLUICE, *map(str, arguments)]
    return subprocess.run(command, input=stdin, env=ENVIRONMENT, text=True, stdout=subprocess.PIPE, check=True).stdout


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


class Broker:
    def __init__(self, folder, *options):
        self.data = folder / "data"
        self.port = 0
        self._log = folder / "broker.log"
        self._options = [str(each) for each in options]
        self.start()

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    def start(self):
        """Keeps the port that it had before."""
        command = [SLUICE, "serve", "--port", str(self.port), "--data", str(self.data), *self._options]
        with self._log.open("a") as log:
            self._process = subprocess.Popen(command, env=ENVIRONMENT, text=True, stdout=subprocess.PIPE, stderr=log)
        line = self._process.stdout.readline()
        assert line.startswith("listening on"), self._log.read_text()
        self.port = int(line.rpartition(":")[2])

    @contextlib.contextmanager
    def frozen(self):
        self._process.send_signal(signal.SIGSTOP)
        try:
            # On a busy machine, some of its threads go on answering for a while after the signal is sent.
            os.waitpid(self._process.pid, os.WUNTRACED)
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def stop(self, number=signal.SIGKILL):
        self._process.send_signal(number)
        self._process.wait()
        self._process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()
