"""Loopback ports that no two attempts are ever handed at the same time."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

from doneness.core.errors import HarnessError

LOOPBACK = "127.0.0.1"
_TRIES = 100


@contextmanager
def reserved_port() -> Iterator[int]:
    """A free TCP port.

    A server takes a while to bind its port, and an attempt that was handed the same one meanwhile
    would write to another's database. Holding the UDP port of that number rules this out, across
    processes too, and leaves the TCP port free.
    """
    for _ in range(_TRIES):
        with socket.socket(type=socket.SOCK_DGRAM) as claim:
            claim.bind((LOOPBACK, 0))
            port = claim.getsockname()[1]
            if _is_free(port):
                yield port
                return
    raise HarnessError("found no free port on the loopback address")


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind((LOOPBACK, port))
        except OSError:
            return False
    return True
