"""Loopback ports that no two attempts are ever handed at the same time."""

import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from doneness.core.errors import HarnessError

LOOPBACK = "127.0.0.1"
_TRIES = 100
_PORTS = range(20_000, 32_000)
"""Below those that the system hands out, which a listener or a connection could take meanwhile."""


@contextmanager
def reserved_port() -> Iterator[int]:
    """A free TCP port.

    A server takes a while to bind its port, and an attempt that was handed the same one meanwhile
    would write to another's database. Holding the UDP port of that number rules this out, across
    processes too, and leaves the TCP port free.
    """
    for _ in range(_TRIES):
        with socket.socket(type=socket.SOCK_DGRAM) as claim:
            port = secrets.choice(_PORTS)
            if _binds(claim, port) and _is_free(port):
                yield port
                return
    raise HarnessError("found no free port on the loopback address")


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        return _binds(probe, port)


def _binds(end: socket.socket, port: int) -> bool:
    try:
        end.bind((LOOPBACK, port))
    except OSError:
        return False
    return True
