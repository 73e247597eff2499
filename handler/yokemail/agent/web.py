"""Fetching a page from the public web, and from nowhere else."""

import ipaddress
import re
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass
from email.message import Message
from urllib.parse import urljoin

import urllib3

from yokemail.workspace.scratch import Denied

LARGEST_PAGE = 3_000_000
SECONDS = 20
MOST_REDIRECTS = 5
_LETTER = r"[^\s<>\"`()\[\]|“”‘’«»\u3000-\u303f\uff00-\uffef]"
_URL = re.compile(rf"(?i)https?://(?:{_LETTER}|\({_LETTER}{{0,200}}\)|\[\w{{0,40}}\]){{1,2000}}")
_GLOBAL_V6 = ipaddress.ip_network("2000::/3")


@dataclass(frozen=True)
class Page:
    url: str
    data: bytes
    kind: str
    charset: str | None
    cut: bool


def urls_in(text: str) -> list[str]:
    return list(dict.fromkeys(canonical(url.rstrip(".,;:!?*'")) for url in _URL.findall(text)))


def canonical(url: str) -> str:
    """Without what never reaches the server, so that it cannot carry anything there."""
    bare = url.strip().partition("#")[0]
    return f"{bare}/" if bare.count("/") == 2 and "?" not in bare else bare


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    # Outside this block, and in its tunnels, an IPv6 address can stand for any IPv4 one.
    if isinstance(ip, ipaddress.IPv6Address) and (
        ip not in _GLOBAL_V6 or ip.sixtofour or ip.teredo
    ):
        return False
    return ip.is_global and not ip.is_multicast


def fetch(url: str, allowed: Callable[[str], bool] = is_public) -> Page:
    until = time.monotonic() + SECONDS
    for _ in range(MOST_REDIRECTS + 1):
        with _connect(url, allowed) as pool:
            parsed = urllib3.util.parse_url(url)
            headers = {"Host": parsed.netloc or "", "User-Agent": "yokemail"}
            response = pool.request(
                "GET", parsed.request_uri, headers=headers, redirect=False, preload_content=False
            )
            try:
                if not (location := response.get_redirect_location()):
                    return _read(url, response, until)
            finally:
                response.close()
        url = urljoin(url, location)
    raise Denied("The page redirects too often.")


def _connect(url: str, allowed: Callable[[str], bool]) -> urllib3.HTTPConnectionPool:
    """To the very address that was checked: a second look-up could answer differently."""
    parsed = urllib3.util.parse_url(url)
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise Denied("Only http and https pages can be fetched.")
    host, port = parsed.host.strip("[]"), parsed.port or (443 if parsed.scheme == "https" else 80)
    found = sorted(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first
    addresses = [str(entry[4][0]) for entry in found]
    if not all(map(allowed, addresses)):
        raise Denied("That is a private or local address.")
    if parsed.scheme == "http":
        return urllib3.HTTPConnectionPool(addresses[0], port, timeout=10, retries=False)
    return urllib3.HTTPSConnectionPool(
        addresses[0], port, timeout=10, retries=False, server_hostname=host, assert_hostname=host
    )


def _read(url: str, response: urllib3.BaseHTTPResponse, until: float) -> Page:
    if response.status != 200:
        raise Denied(f"The server answered {response.status}.")
    data = bytearray()
    while len(data) <= LARGEST_PAGE and (piece := response.read1(1 << 16, decode_content=True)):
        data += piece
        if time.monotonic() > until:
            raise Denied("The page took too long.")
    declared = Message()
    declared["Content-Type"] = response.headers.get("Content-Type", "text/html")
    kind, charset = declared.get_content_type(), declared.get_content_charset()
    return Page(url, bytes(data[:LARGEST_PAGE]), kind, charset, len(data) > LARGEST_PAGE)
