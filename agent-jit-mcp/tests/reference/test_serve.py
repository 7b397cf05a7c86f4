"""`agent-jit serve`, driven by the official Python client in both generations of the protocol."""

import asyncio
import json
import os
import re
import unittest

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

from workspace import Workspace, wait_until

MODES = ["legacy", "2026-07-28"]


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
                for name in ["declined", "dismissed"]:
                    self.assertIn("did not approve", await execute(client, write(space, name) + "return 1"))
                self.assertEqual(await execute(client, write(space, "accepted") + "return 1 # \x1b[2J"), 1)
            self.assertEqual([path.name for path in space.files.iterdir()], ["accepted"])
            self.assertEqual(len(questions), 3)
            self.assertIn('- "fs.write_file" on line 1', questions[2])
            self.assertNotIn("\x1b", questions[2])

    async def test_a_client_that_cannot_ask(self):
        for confirm, runs in [("whereSupported", True), ("always", False)]:
            space = Workspace(self, "fs", settings={"confirm": confirm})
            async with connect(space) as client:
                await execute(client, write(space, "made") + "return 1")
            self.assertEqual((space.files / "made").exists(), runs)

    async def test_progress_concurrency_cancellation_and_resume(self):
        for mode in MODES:
            space, reports, waiting = Workspace(self, "fs", "everything"), [], asyncio.Event()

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
                quick = write(space, "first") + "return 2"
                run = re.search(r'resume: "(\w+)"', await execute(client, quick)).group(1)
                self.assertEqual((await execute(client, quick, resume=run))["value"], 2)
            self.assertEqual([path.name for path in space.files.iterdir()], ["first"])
