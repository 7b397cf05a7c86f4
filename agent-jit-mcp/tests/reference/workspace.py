"""A scratch directory with a config for some of the reference servers."""

import contextlib
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

SECRET = "hunter2-not-for-logs"


class Workspace:
    def __init__(self, test, *names, settings=None, extra=None):
        scratch = tempfile.TemporaryDirectory()
        test.addCleanup(scratch.cleanup)
        self.root = Path(scratch.name).resolve()
        self.files = self.root / "files"
        self.files.mkdir()
        servers = {
            "fs": {"command": "mcp-server-filesystem", "args": [str(self.files)]},
            "memory": {"command": "mcp-server-memory", "env": {"MEMORY_FILE_PATH": str(self.root / "memory.jsonl")}},
            "everything": {"command": "mcp-server-everything", "args": ["stdio"], "env": {"API_KEY": SECRET}},
            "git": {"command": "mcp-server-git"},
        }
        config = {"mcpServers": {name: servers[name] for name in names} | (extra or {}), "agentJit": settings or {}}
        (self.root / "mcp.json").write_text(json.dumps(config))
        self.flags = ["--mcp-config", str(self.root / "mcp.json"), "--state", str(self.root / "state")]

    def command(self, *words, source=""):
        arguments = [os.environ["AGENT_JIT"], *words, *self.flags, "--json"]
        done = subprocess.run(arguments, input=source, capture_output=True, text=True, cwd=self.root, timeout=120)
        return json.loads(done.stdout) | {"stderr": done.stderr}

    def run(self, source, *flags):
        return self.command("run", *flags, source=source)

    def processes(self):
        """The ids of the live processes that work in this directory."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                found += [entry.name] * (os.readlink(entry / "cwd") == str(self.root))
        return found


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("it never happened")
