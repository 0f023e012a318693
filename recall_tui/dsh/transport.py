"""HTTP and WebSocket access to one DSH process: the login, the envelope of a call, and failures as `DshError`."""

import json
import logging
import socket
import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Self

import httpx
from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import connect

from recall_tui.dsh.address import Address
from recall_tui.dsh.errors import UNKNOWN_METHOD, CallRejected, Json, parse
from recall_tui.dsh.model import DshError, DshUnavailable

CONNECT_SECONDS = 10.0
REPLY_SECONDS = 60.0
SLOW_REPLY_SECONDS = 600.0


def _holds_no_secret(record: logging.LogRecord) -> bool:
    message = record.getMessage()
    return "token=" not in message and "dsh-auth" not in message


# These libraries log the login URL and the cookie.
for _name in ("httpx", "httpcore.http11", "websockets.client"):
    logging.getLogger(_name).addFilter(_holds_no_secret)
logging.getLogger("websockets").addHandler(logging.NullHandler())  # Otherwise its errors print over the TUI.


def value_of(method: str, result: Json) -> Json:
    if result["ok"] is not True:
        raise CallRejected(method, result["error"])
    return result.get("value")


class Transport:
    def __init__(self, address: Address) -> None:
        self.address = address
        with self.failures():
            self._http = httpx.Client(
                base_url=address.origin + address.path,
                trust_env=not address.is_local,
                verify=address.scheme == "https",  # Certificates are slow to load, and plain HTTP does not need them.
                limits=httpx.Limits(keepalive_expiry=2),  # This is well before Node drops an idle connection.
            )

    def log_in(self) -> None:
        if self.address.token:
            response = self._request("GET", "/", query={"token": self.address.token})
            self._http.headers["cookie"] = "; ".join(f"{name}={value}" for name, value in response.cookies.items())

    def home_page(self) -> str:
        return self._request("GET", "/").text

    def post(self, method: str, body: Json, *, slow: bool = False, route: str = "api") -> Json:
        response = self._request("POST", f"/{route}/{method}", json.dumps(body), slow=slow)
        return self._reply(method, response)

    def _reply(self, method: str, response: httpx.Response) -> Json:
        if response.status_code in (404, 405):  # Outside the API, an unknown route belongs to the page's files.
            raise CallRejected(method, {"code": UNKNOWN_METHOD})
        if response.status_code == 413:
            raise DshError("The message is too large for DSH.", "Remove an image, then send it again.")
        if response.status_code != 200:
            raise self._status_error(response.status_code)
        return parse(response.content)

    def call(self, method: str, payload: Json, request: str = "", *, slow: bool = False, route: str = "api") -> Json:
        """A `slow` call may wait for the model. DSH aborts a call when we hang up."""
        envelope = {"type": "client-request", "rpcId": request or str(uuid.uuid4()), "method": method}
        return value_of(method, self.post(method, {**envelope, "payload": payload}, slow=slow, route=route)["result"])

    def upload(self, method: str, path: str, query: dict[str, str]) -> Json:
        """Send a file as it is, with no envelope."""
        headers = {"content-type": "application/octet-stream"}
        with open(path, "rb") as file, self.failures():
            response = self._http.post(
                f"/api/{method}", content=file, params=query, headers=headers, timeout=SLOW_REPLY_SECONDS
            )
        return value_of(method, self._reply(method, response))

    def open_socket(self, name: str) -> "Socket":
        url = f"ws{self.address.origin.removeprefix('http')}{self.address.path}/api/{name}"
        return Socket(self, url, self._http.headers.get("cookie", ""))

    def close(self) -> None:
        self._http.close()

    @contextmanager
    def failures(self) -> Iterator[None]:
        """The libraries' exceptions hold the request, and so the token: they are never chained."""
        try:
            yield
        except InvalidStatus as error:
            raise self._status_error(error.response.status_code) from None
        except (httpx.TimeoutException, TimeoutError):
            raise DshUnavailable(
                "DSH at {address} does not answer in time.",
                "Try again, or restart it if it is stuck.",
                address=self.address.origin,
            ) from None
        # httpx raises RuntimeError once it is closed.
        except (httpx.HTTPError, httpx.InvalidURL, WebSocketException, OSError, RuntimeError):
            raise DshUnavailable(
                "Cannot reach DSH at {address}.",
                "Start it with `dsh web`, or pass its address with --url.",
                address=self.address.origin,
            ) from None

    def _request(
        self, verb: str, path: str, body: str | None = None, query: dict[str, str] | None = None, *, slow: bool = False
    ) -> httpx.Response:
        timeout = httpx.Timeout(SLOW_REPLY_SECONDS if slow else REPLY_SECONDS, connect=CONNECT_SECONDS)
        with self.failures():
            return self._http.request(
                verb, path, content=body, params=query, headers={"content-type": "application/json"}, timeout=timeout
            )

    def _status_error(self, status: int) -> DshUnavailable:
        if status == 401:
            return DshUnavailable(
                "DSH at {address} does not accept the login, which is missing or has expired.",
                "Pass the URL that `dsh web` printed last with --url, or run `recall-tui install` to do without.",
                address=self.address.origin,
            )
        return DshUnavailable(
            "The server at {address} answers with HTTP {status}.",
            "Check that this is the address that `dsh web` prints.",
            address=self.address.origin,
            status=status,
        )


class Socket:
    """A WebSocket of JSON frames. Its own thread answers DSH's pings, however slow the reader is."""

    def __init__(self, transport: Transport, url: str, cookie: str) -> None:
        self._failures = transport.failures
        self._open = ExitStack()
        with self._failures():
            self._connection = self._open.enter_context(
                connect(
                    url,
                    additional_headers={"Cookie": cookie} if cookie else None,
                    proxy=None if transport.address.is_local else True,
                    compression=None,
                    open_timeout=CONNECT_SECONDS,
                    max_size=None,
                    max_queue=None,
                )
            )
            # The library's thread closes its descriptor at any moment, and the number may then be another socket's.
            # Ours also keeps the socket alive to the end: Wine's server crashes if one goes in the middle of a call.
            shared = self._connection.socket
            self._own_socket = socket.fromfd(shared.fileno(), shared.family, shared.type)
        self._closing = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.abort()
        self._open.close()
        with self._closing:
            self._own_socket.close()

    def abort(self) -> None:
        """Hang up at once, from any thread. A waiting reader gets `DshUnavailable`."""
        with self._closing, suppress(OSError):
            self._own_socket.shutdown(socket.SHUT_RDWR)

    def send(self, frame: Json) -> None:
        with self._failures():
            self._connection.send(json.dumps(frame))

    def receive(self) -> Json:
        """Return the next frame. DSH owes us one, so silence is an error."""
        with self._failures():
            return parse(self._connection.recv(REPLY_SECONDS))

    def poll(self, seconds: float | None) -> Json:
        """Return the next frame, or None if none comes in that time."""
        with self._failures(), suppress(TimeoutError):
            return parse(self._connection.recv(seconds))

    def drain(self) -> list[Json]:
        """Return every frame that DSH sent before it answered a ping."""
        with self._failures():
            if not self._connection.ping(ack_on_close=True).wait(REPLY_SECONDS):
                raise TimeoutError
        return list(iter(lambda: self.poll(0), None))
