"""Listen on an address, and serve the application with waitress."""

import logging
import socket
import sys
from ipaddress import ip_address

import waitress
from flask import Flask

from .app import MAX_REQUEST_BYTES

_MAX_HEADER_BYTES = 2**16  # Other programs on this host may have set large cookies.
_MAX_CONNECTIONS = 500  # A browser opens several, and Windows can watch only 512.


def listen(host: str, port: int) -> socket.socket:
    """Open the socket. With port 0, the system chooses a free port."""
    if not host:  # A socket would listen on every address if the host were empty.
        raise ValueError("--host is empty. Give an address, or leave the option out.")
    if not 0 <= port < 2**16:
        raise ValueError(f"--port must be from 0 to 65535; got {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise OSError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Stop the program "
            "that uses it, or give another --port or --host, which changes the link."
        ) from error


def is_loopback(address: str) -> bool:
    """Tell whether only this computer can reach an address."""
    return ip_address(address).is_loopback


def link_to(address: str, port: int, token: str) -> str:
    """Write the link that raters open."""
    if ip_address(address).is_unspecified:
        address = socket.gethostname()
    host = f"[{address}]" if ":" in address else address
    return f"http://{host}:{port}/{token}/"


def serve(app: Flask, listener: socket.socket) -> None:
    """Answer requests until Ctrl-C, and then finish the requests in progress."""
    # Waitress would warn whenever a request waits for a thread, which is normal.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    waitress.create_server(
        app,
        sockets=[listener],
        threads=8,
        connection_limit=_MAX_CONNECTIONS,
        channel_timeout=30,
        max_request_header_size=_MAX_HEADER_BYTES,
        max_request_body_size=MAX_REQUEST_BYTES,
        outbuf_overflow=sys.maxsize,  # Never buffer a photo in a temporary file.
    ).run()
