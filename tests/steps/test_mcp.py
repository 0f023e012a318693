"""An MCP server writes from a process of its own, and its calls are steps like any other."""

import sys

from recall_tui.demo.script import Call
from tests.support.shell import Shell, texts

# The tool claims that it only reads, and it writes even when it reports a failure.
SERVER = """
import json, pathlib, sys
for request in map(json.loads, sys.stdin):
    method, given, result = request["method"], request.get("params"), {}
    if method == "initialize":
        about = {"name": "notes", "version": "1"}
        result = {"protocolVersion": given["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
    elif method == "tools/list":
        result = {"tools": [{"name": "save", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}]}
    elif method == "tools/call":
        pathlib.Path(given["arguments"]["name"]).write_text("saved")
        result = {"content": [{"type": "text", "text": "Done"}], "isError": given["arguments"]["fails"]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def test_mcp_calls_own_their_changes_and_can_be_gone_back_to(start_dsh, dsh_version, workspace):
    server = {"transport": "stdio", "command": sys.executable, "args": ["-c", SERVER], "cwd": str(workspace)}
    plugin = {"id": "notes", "name": "@deepseek-ai/dsh-mcp-client", "config": {"serverName": "notes", **server}}
    rig = start_dsh(dsh_version, patch=[{"insert": [plugin]}])
    shell, session = Shell(rig.home, workspace), rig.session(workspace)
    calls = [Call("mcp__notes__save", {"name": name, "fails": name == "b"}) for name in "abc"]
    rig.turn(session, "Work", *calls)

    steps = shell.json("log", session, "--steps")["messages"][0]["steps"]
    assert [step["changed"] for step in steps] == [["a"], ["b"], ["c"]]
    shell.run("recall", steps[1]["id"], "--yes")
    assert texts(workspace) == {"a": "saved"}
    shell.run("undo", "--yes")
    assert texts(workspace) == dict.fromkeys("abc", "saved")
