"""`agent-jit serve`, driven by the official Python client in both generations of the protocol."""

import asyncio
import json
import os
import re
import subprocess
import unittest

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

from workspace import Workspace, wait_until

MODES = ["legacy", "2026-07-28"]
# The file server calls its writes idempotent, which would leave them unguarded.
GUARDED = {"tools": {"fs.write_file": {"idempotent": False}}}


def connect(space, *flags, **options):
    server = StdioServerParameters(command=os.environ["AGENT_JIT"], args=["serve", *space.flags, *flags], cwd=space.root)
    return Client(server, read_timeout_seconds=120, **options)


async def execute(client, source, progress_callback=None, **arguments):
    result = await client.call_tool("jit_execute_program", {"source": source, **arguments}, progress_callback=progress_callback)
    return result.content[0].text if result.is_error else json.loads(result.content[0].text)


def write(space, name):
    return f'fs.write_file(path="{space.files}/{name}", content="")\n'


class Serve(unittest.IsolatedAsyncioTestCase):
    async def test_only_the_meta_tools_are_listed_with_honest_hints(self):
        for settings, is_read_only in [({}, False), ({"readOnly": True}, True)]:
            space = Workspace(self, "fs", settings=settings)
            async with connect(space) as client:
                hints = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
                self.assertEqual(hints, {"jit_describe_tools": True, "jit_execute_program": is_read_only})
                described = (await client.call_tool("jit_describe_tools", {"query": "write a file"})).content[0].text
                self.assertEqual("fs.write_file(" in described, not is_read_only)
                self.assertIn("unknown_tool", await execute(client, "return glob('*')"))
            wait_until(lambda: not space.processes())

    async def test_built_in_tools_come_when_asked_for(self):
        async with connect(Workspace(self), "--builtin-tools") as client:
            self.assertEqual(await execute(client, "return glob('*.json').paths"), ["mcp.json"])

    async def test_writes_are_confirmed_and_reads_are_not(self):
        for mode in MODES:
            space, questions, answers = Workspace(self, "fs"), [], iter(["decline", "cancel", "accept"])

            async def ask(_, question):
                questions.append(question.message)
                return ElicitResult(action=next(answers))

            async with connect(space, mode=mode, elicitation_callback=ask) as client:
                self.assertEqual(await execute(client, f'return fs.list_directory("{space.files}").content'), "")
                self.assertIn("did not approve", await execute(client, write(space, "declined") + "return 1"))
                self.assertIn("agent-jit approve", await execute(client, write(space, "dismissed") + "return 1"))
                self.assertEqual(await execute(client, write(space, "accepted") + "return 1 # \x1b[2J"), 1)
            self.assertEqual([path.name for path in space.files.iterdir()], ["accepted"])
            self.assertEqual(len(questions), 3)
            self.assertIn(f"{space.files}/accepted", questions[2].split("The program:")[0])
            self.assertNotIn("\x1b", questions[2])

    async def test_many_writes_ask_once_and_each_stage_asks_again(self):
        for mode in MODES:
            space, questions = Workspace(self, "fs"), []

            async def ask(_, question):
                questions.append(question.message)
                return ElicitResult(action="accept")

            async with connect(space, mode=mode, elicitation_callback=ask) as client:
                await execute(client, f'return len([fs.write_file(path=f"{space.files}/{{n}}", content="") for n in range(300)])')
                self.assertEqual((len(questions), len(list(space.files.iterdir()))), (1, 300))
                await execute(client, "said = " + write(space, "a") + f'return fs.write_file(path="{space.files}/b", content=said.content.upper())')
            self.assertEqual(len(questions), 3)
            self.assertIn("SUCCESSFULLY", questions[2])
            self.assertIn("SUCCESSFULLY", (space.files / "b").read_text())

    async def test_a_client_that_cannot_ask(self):
        space = Workspace(self, "fs")
        async with connect(space) as client:
            self.assertEqual(await execute(client, write(space, "made") + "return 1"), 1)

        space = Workspace(self, "fs", settings={"confirm": "always"})
        async with connect(space) as client:
            waiting = (await client.call_tool("jit_execute_program", {"source": write(space, "made") + "return 1"})).structured_content
            self.assertEqual((waiting["status"], (space.files / "made").exists()), ("waiting", False))
            command = next(line for line in waiting["error"].splitlines() if "agent-jit approve" in line)
            subprocess.run(command, shell=True, check=True, capture_output=True)
            resumed = await client.call_tool("jit_execute_program", {"resume": waiting["run"]})
            self.assertEqual((resumed.structured_content["value"], (space.files / "made").exists()), (1, True))
            self.assertEqual([effect["state"] for effect in resumed.meta["agent-jit/outcome"]["effects"]], ["replayed"])

    async def test_progress_concurrency_cancellation_and_resume(self):
        for mode in MODES:
            space, reports, waiting = Workspace(self, "fs", "everything", settings=GUARDED), [], asyncio.Event()

            async def note(progress, _total, message):
                reports.append(progress)
                if message == "1 calls ended, 1 in flight":
                    waiting.set()

            async with connect(space, mode=mode) as client:
                slow = write(space, "first") + "everything.trigger_long_running_operation(duration=600, steps=1)\n" + write(space, "second") + "return 1"
                held = asyncio.create_task(execute(client, slow, note))
                await waiting.wait()
                self.assertEqual(await asyncio.gather(*(execute(client, f"return everything.echo('{n}')") for n in range(8))), [f"Echo: {n}" for n in range(8)])
                held.cancel()
                await asyncio.wait([held])
                self.assertEqual(reports, sorted(set(reports)))

                await client.call_tool("jit_describe_tools", {})
                wait_until(lambda: space.command("runs")["runs"][0]["state"] == "failed")
                quick = write(space, "first") + "return 2"
                run = re.search(r'resume: "(\w+)"', await execute(client, quick)).group(1)
                self.assertEqual((await execute(client, quick, resume=run))["value"], 2)
            self.assertEqual([path.name for path in space.files.iterdir()], ["first"])
