"""An application's reply is read however HTTP frames it, and one that is cut off is never taken."""

import asyncio

import pytest

from doneness.worlds.services.messages import HttpRequest
from doneness.worlds.services.transport import send

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n1\r\nb\r\n"


async def answer_to(request, reply, *, hangs_up):
    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(reply)
        if not hangs_up:
            await reader.read()
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server, asyncio.timeout(30):
        return await send(server.sockets[0].getsockname()[1], request)


@pytest.mark.parametrize(
    ("method", "reply", "hangs_up", "expected"),
    [
        ("GET", OK + b"Content-Length: 2\r\n\r\nab", False, (200, b"ab")),
        ("GET", OK + b"Content-Length: 2\r\n\r\nab\r\nstray", False, (200, b"ab")),
        ("GET", CHUNKED + b"0\r\nLate: 1\r\n\r\n", False, (200, b"ab")),
        ("GET", b"HTTP/1.0 404 No\r\n\r\nab", True, (404, b"ab")),
        ("GET", b"HTTP/1.1 103 Hints\r\nLate: 0\r\n\r\n" + OK + b"\r\nab", True, (200, b"ab")),
        ("HEAD", OK + b"Content-Length: 9\r\n\r\n", False, (200, b"")),
        ("DELETE", b"HTTP/1.1 204 No Content\r\n\r\n", False, (204, b"")),
        ("DELETE", b"HTTP/1.1 204 No Content\r\nContent-Length: 2\r\n\r\n{}", False, (204, b"")),
        ("GET", b"HTTP/1.1 304 Same\r\nContent-Length: 9\r\n\r\n", False, (304, b"")),
    ],
)
async def test_a_whole_reply_is_read(method, reply, hangs_up, expected):
    response = await answer_to(HttpRequest(method, "/"), reply, hangs_up=hangs_up)
    assert (response.status, response.body) == expected
    assert "late" not in dict(response.headers)


@pytest.mark.parametrize(
    "reply",
    [
        b"",
        OK,
        OK + b"Content-Length: 9\r\n\r\nab",
        CHUNKED,
        b"220 mail\r\n",
        b"HTTP/1.0 200 OK\n\n",
    ],
)
async def test_a_broken_reply_is_an_error(reply):
    with pytest.raises(OSError, match="HTTP"):
        await answer_to(HttpRequest("GET", "/"), reply, hangs_up=True)
