"""Times programs through the command line and through MCP. Usage: python3 benches/interfaces.py AGENT_JIT"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

PROGRAMS = {
    "1 call": ("return len(users.list_users())", 6),
    "10,000 calls": ('return len([email.prepare(to=f"{n}@example.com", name="N") for n in range(10000)])', 10_000),
    "100,000 rows built and grouped": ('return len(group_by([{"k": n % 1000} for n in range(100000)], _.k))', 1000),
}


def median_ms(run: Callable[[str], str], source: str, expected: int) -> str:
    times = []
    for _ in range(21):
        started = time.perf_counter()
        reply = run(source)
        times.append(time.perf_counter() - started)
        assert json.loads(reply) == expected, reply
    return f"{statistics.median(times) * 1e3:.2f} ms"


def main(binary: str, state: str) -> None:
    serve = [binary, "serve", "--builtin-tools", "--state", state]
    with subprocess.Popen(serve, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def send(message: dict) -> None:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def request(method: str, params: dict) -> dict:
            send({"id": time.monotonic_ns(), "method": method, "params": params})
            return json.loads(server.stdout.readline())["result"]

        def over_mcp(source: str) -> str:
            result = request("tools/call", {"name": "jit_execute_program", "arguments": {"source": source}})
            return result["content"][0]["text"]

        def as_command(source: str) -> str:
            return subprocess.check_output([binary, "run", "--state", state], input=source, text=True)

        client = {"name": "bench", "version": "0"}
        request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        send({"method": "notifications/initialized"})
        print("| Program | Command, start-up included | MCP round trip |\n|---|---|---|")
        for name, program in PROGRAMS.items():
            print(f"| {name} | {median_ms(as_command, *program)} | {median_ms(over_mcp, *program)} |")


with tempfile.TemporaryDirectory() as directory:
    main(sys.argv[1], directory)
