"""The addresses that a visitor's browser may have loaded the page from. Any other site is refused a connection."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

import psutil

EVERY_INTERFACE = ("0.0.0.0", "::")


def read_origin(text: str) -> str:
    """`host` or `host:port`, as Bokeh compares them, from that or from a URL pasted out of the address bar."""
    try:
        url = urlsplit(text if "//" in text else f"//{text}")
        host, port = url.hostname, url.port
    except ValueError:
        host = port = None
    if not host or any(character in host for character in ":, "):
        raise ValueError(f"{text!r} is not an origin; give one name or IPv4 address, such as lab.example.org:5006")
    # A browser leaves out the usual ports.
    return host if port in (None, 80, 443) else f"{host}:{port}"


def is_loopback(address: str) -> bool:
    try:
        return ip_address(address).is_loopback
    except ValueError:
        return address == "localhost"


def network_hosts(address: str) -> list[str]:
    """This computer's own addresses and names, by which others reach a server that listens on `address`."""
    if is_loopback(address):
        return []
    name = socket.gethostname().lower()
    names = [name, f"{name.partition('.')[0]}.local"]
    if address not in EVERY_INTERFACE:
        return [host for host in (address.lower(), *names) if ":" not in host]
    found = [each.address for card in psutil.net_if_addrs().values() for each in card if each.family == socket.AF_INET]
    return [*(host for host in found if not is_loopback(host)), *names]


def own_origins(address: str, port: int) -> list[str]:
    listened = [] if address in EVERY_INTERFACE or ":" in address else [address.lower()]
    return [f"{host}:{port}" for host in dict.fromkeys(["localhost", "127.0.0.1", *listened, *network_hosts(address)])]
