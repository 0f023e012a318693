"""Where a DSH listens, kept apart from the token that logs in to it."""

import ipaddress
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlsplit

from recall_tui.dsh.model import DshUnavailable

DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int
    path: str  # This is a reverse proxy's prefix, with no slash at the end.
    token: str = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> "Address":
        url = url.strip()
        with suppress(ValueError):
            parts = urlsplit(url if "://" in url else f"http://{url}")
            if parts.hostname and parts.scheme in DEFAULT_PORTS and url.isprintable() and " " not in url:
                port, token = parts.port or DEFAULT_PORTS[parts.scheme], parse_qs(parts.query).get("token", [""])[0]
                return cls(parts.scheme, parts.hostname, port, parts.path.rstrip("/"), token)
        # The URL is not repeated, since it may hold the token.
        raise DshUnavailable(
            "That is not the address of a DSH.",
            "Pass the URL that `dsh web` prints, in quotes. It looks like http://127.0.0.1:3080/?token=…",
        )

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}"

    @property
    def is_local(self) -> bool:
        try:
            address = ipaddress.ip_address(self.host)
        except ValueError:
            return self.host.rstrip(".").rpartition(".")[2] == "localhost"
        return address.is_loopback or address.is_unspecified

    def same_server(self, other: "Address") -> bool:
        return self.port == other.port and (self.host == other.host or (self.is_local and other.is_local))
