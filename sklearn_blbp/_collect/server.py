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
_SPARE_FILES = 64  # For the ratings, the photos and Python itself.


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
        connection_limit=_connection_limit(),
        channel_timeout=15,  # Idle connections must soon make room for other raters.
        cleanup_interval=1,
        max_request_header_size=_MAX_HEADER_BYTES,
        max_request_body_size=MAX_REQUEST_BYTES,
        outbuf_overflow=sys.maxsize,  # Never buffer a photo in a temporary file.
    ).run()


def _connection_limit() -> int:
    """Leave room to save ratings, because each connection counts as an open file."""
    if sys.platform == "win32":
        return _MAX_CONNECTIONS
    import resource

    needed = _MAX_CONNECTIONS + _SPARE_FILES
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft, hard = (needed if n == resource.RLIM_INFINITY else n for n in limits)
    if soft < needed:  # macOS starts at 256, and lets a program ask for more.
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(needed, hard), limits[1]))
    return min(needed, hard) - _SPARE_FILES
