"""`--mcp-config` with the reference servers. No tool that reaches a network is called."""

import os
import socket
import subprocess
import unittest

from workspace import SECRET, Workspace, wait_until


class ReferenceServers(unittest.TestCase):
    def test_one_program_uses_all_four(self):
        space = Workspace(self, "fs", "memory", "everything", "git")
        subprocess.run(["git", "init", "-q", space.files], check=True)
        for number in range(3):
            (space.files / f"{number}.txt").write_text("line\n" * (number + 1))
        report = space.run(f"""
            paths = sorted(fs.search_files(path="{space.files}", pattern="*.txt").content.splitlines())
            sizes = [len(fs.read_text_file(p).content.splitlines()) for p in paths]
            memory.create_entities([{{"name": p[-5:], "entityType": "file", "observations": [str(n)]}} for p, n in zip(paths, sizes)])
            git.git_add(repo_path="{space.files}", files=["0.txt"])
            staged = "new file:   0.txt" in str(git.git_status("{space.files}"))
            return [memory.read_graph().entities.observations, everything.get_sum(a=sum(sizes), b=1), staged]
        """)
        self.assertEqual(report["value"], [[["1"], ["2"], ["3"]], "The sum of 6 and 1 is 7.", True], report)
        self.assertEqual(report["counts"]["effects"], 2)
        wait_until(lambda: not space.processes())

    def test_every_tool_has_a_signature_and_hints_are_followed(self):
        report = Workspace(self, "fs", "memory", "everything", "git").command("describe")
        read_only = {tool["name"]: tool["readOnly"] for tool in report["tools"]}
        self.assertGreater(len(read_only), 40)
        self.assertNotIn("cannot be called", report["text"])
        self.assertEqual((read_only["fs.read_text_file"], read_only["fs.write_file"], report["stderr"]), (True, False, ""))

    def test_a_typo_is_caught_before_any_write(self):
        space = Workspace(self, "fs")
        report = space.run(f'fs.write_file(path="{space.files}/a", content="")\nreturn fs.read_text_file("a").contents')
        self.assertEqual((report["diagnostics"][0]["code"], list(space.files.iterdir())), ("unknown_field", []))

    def test_images_and_links_are_kept(self):
        report = Workspace(self, "everything").run("return [everything.get_tiny_image()[1].mimeType, everything.get_resource_links(count=2)[-1].type]")
        self.assertEqual(report["value"], ["image/png", "resource_link"], report)

    def test_resume_repeats_no_move(self):
        space = Workspace(self, "fs")
        source = f'return len([fs.move_file(source=f"{space.files}/{{n}}", destination=f"{space.files}/moved{{n}}") for n in range(3)])'
        for name in "02":
            (space.files / name).touch()
        failed = space.run(source)
        (space.files / "1").touch()
        resumed = space.run(source, "--resume", failed["run"])
        self.assertEqual([call["state"] for call in failed["calls"] + resumed["calls"]], ["done", "failed", "replayed", "done", "done"])

    def test_a_preview_moves_nothing_and_approving_it_moves_each_once(self):
        space = Workspace(self, "fs")
        for name in ["a.txt", "b.txt"]:
            (space.files / name).touch()
        preview = space.run(f"""
            paths = sorted(fs.search_files(path="{space.files}", pattern="*.txt").content.splitlines())
            return len([fs.move_file(source=p, destination=p + ".old") for p in paths])
        """, "--preview")
        self.assertEqual([effect["arguments"]["source"] for effect in preview["effects"]], sorted(map(str, space.files.iterdir())))
        first, second = (space.command("approve", preview["run"]) for _ in range(2))
        self.assertEqual((first["value"], second["status"], second["calls"]), (2, "ok", []), first)
        self.assertEqual(sorted(path.name for path in space.files.iterdir()), ["a.txt.old", "b.txt.old"])

    def test_a_secret_reaches_no_value_file_journal_or_error(self):
        space = Workspace(self, "everything", "fs")
        self.assertEqual(space.run("return everything.get_env().API_KEY")["value"], "[everything.API_KEY]")
        report = space.run(f"""
            key = everything.get_env().API_KEY
            return fs.write_file(path="{space.files}/key", content=key)
        """)
        self.assertIn("the call was not made", report["error"])
        self.assertEqual(list(space.files.iterdir()), [])
        stored = "".join(path.read_text("latin-1") for path in (space.root / "state").rglob("*") if path.is_file())
        self.assertIn("everything.get-env", stored)
        self.assertNotIn(SECRET, stored + report["error"] + report["stderr"])

    def test_servers_end_when_the_command_is_killed(self):
        space = Workspace(self, "everything", "fs")
        command = subprocess.Popen([os.environ["AGENT_JIT"], "run", *space.flags], stdin=subprocess.PIPE, text=True, cwd=space.root)
        command.stdin.write(f'fs.write_file(path="{space.files}/up", content="")\nreturn everything.trigger_long_running_operation(duration=600, steps=1)')
        command.stdin.close()
        wait_until((space.files / "up").exists)
        command.kill()
        command.wait()
        wait_until(lambda: not space.processes())

    def test_streamable_http(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        # The server has no setting for its address, and would listen on every interface.
        on_loopback = (
            "import{Server}from'node:net';const{listen}=Server.prototype;"
            "Server.prototype.listen=function(port,ready){return(listen.call(this,port,'127.0.0.1',ready))}"
        )
        environment = os.environ | {"PORT": str(port), "NODE_OPTIONS": f"--import=data:text/javascript,{on_loopback}"}
        server = subprocess.Popen(["mcp-server-everything", "streamableHttp"], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        self.addCleanup(server.communicate)
        self.addCleanup(server.kill)
        next(line for line in server.stderr if b"listening" in line)
        space = Workspace(self, extra={"web": {"url": f"http://127.0.0.1:{port}/mcp"}})
        report = space.run("return [web.echo(str(n)) for n in range(20)][-1]")
        self.assertEqual(report["value"], "Echo: 19", report)
