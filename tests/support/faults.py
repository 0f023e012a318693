"""A relay in front of a real DSH, for the faults that DSH will not produce on request."""

import json
import selectors
import socket
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread


class FaultyRelay(ThreadingHTTPServer):
    """Connect to `url` in place of the rig's. Calls named in `faults` ("session/fork") get another reply.

    A fault is a function from DSH's own reply, decoded, to the bytes to send, or to None to hang up.
    DSH has carried the call out by then. A function in `routes` turns a call's arguments into the method and the
    arguments that DSH gets in its place.
    """

    def __init__(self, rig):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = ("127.0.0.1", rig.process.port)
        self.url = rig.url.replace(f":{rig.process.port}", f":{self.server_port}")
        self.faults, self.routes = {}, {}
        self._closing = Event()
        Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def silence(self, _reply):
        """The fault of never answering."""
        self._closing.wait()

    def server_close(self):
        self._closing.set()
        self.shutdown()
        super().server_close()


def hang_up(_reply):
    return None


def replying(value):
    """The fault of a successful reply with this value."""
    return lambda reply: json.dumps({**reply, "result": {"ok": True, "value": value}}).encode()


def editing(change):
    """The fault of DSH's own value, after `change` has altered it in place."""

    def fault(reply):
        if reply["result"]["ok"]:
            change(reply["result"]["value"])
        return json.dumps(reply).encode()

    return fault


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.close_connection = True
        with suppress(OSError), closing(HTTPConnection(*self.server.upstream)) as dsh:
            request = self.rfile.read(int(self.headers.get("content-length", 0)))
            del self.headers["accept-encoding"]  # faults read the replies
            path = self.path
            if route := self.server.routes.get(path.removeprefix("/api/")):
                call = json.loads(request)
                method, arguments = route(call["payload"]["args"])
                path, request = f"/api/{method}", json.dumps({**call, "method": method, "payload": {"args": arguments}})
                del self.headers["content-length"]
            dsh.request(self.command, path, request, dict(self.headers))
            response = dsh.getresponse()
            body = response.read()
            fault = self.server.faults.get(self.path.removeprefix("/api/").replace(".", "/"))
            if fault and response.status == 200 and (body := fault(json.loads(body))) is None:
                return
            self.send_response(response.status)
            if cookie := response.headers["set-cookie"]:
                self.send_header("set-cookie", cookie)
            self.send_header("content-length", str(len(body)))
            self.send_header("connection", "close")
            self.end_headers()
            self.wfile.write(body)

    def do_GET(self):
        if "upgrade" not in self.headers:
            self.do_POST()
            return
        self.close_connection = True
        with suppress(OSError), socket.create_connection(self.server.upstream) as dsh:
            headers = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
            dsh.sendall(f"{self.requestline}\r\n{headers}\r\n".encode())
            with selectors.DefaultSelector() as ends:
                ends.register(dsh, selectors.EVENT_READ, self.connection)
                ends.register(self.connection, selectors.EVENT_READ, dsh)
                while data := (source := ends.select()[0][0]).fileobj.recv(65536):
                    source.data.sendall(data)

    def log_message(self, *_):
        pass
