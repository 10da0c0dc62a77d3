"""A store of the mail and webhooks that an attempt sends. None of them is delivered."""

import asyncio
import contextlib
import email
import email.policy
import json
import logging
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import AsyncExitStack
from functools import partial
from typing import Any

from doneness.core.messages import Json
from doneness.core.records import Baseline, Change, Column, Records, Row, Schema, Table
from doneness.system import LOOPBACK, reserved_port
from doneness.worlds.forms import form_of
from doneness.worlds.stores.protocol import StoreCopy

_TABLES: Schema = {
    "mail": Table(
        {
            "from": Column("text"),
            "to": Column("unordered"),
            "subject": Column("text", default=""),
            "body": Column("text", default=""),
            "attachments": Column("unordered", default=[]),
        },
        effect=True,
    ),
    "webhooks": Table(
        {
            "method": Column("text", default="POST"),
            "path": Column("text", default="/"),
            "body": Column("json"),
        },
        effect=True,
    ),
}


class CaptureStore:
    def __init__(self, kinds: Collection[str]) -> None:
        self._baseline = Baseline({kind: _TABLES[kind] for kind in kinds}, dict.fromkeys(kinds, ()))

    async def given_tables(self) -> Collection[str]:
        return ()

    async def baseline(self, given: Records) -> Baseline:
        return self._baseline

    async def copy(self, given: Records, stack: AsyncExitStack) -> StoreCopy:
        inbox = _Inbox(self._baseline)
        await inbox.listen(stack)
        return inbox


class _Inbox(StoreCopy):
    def __init__(self, baseline: Baseline) -> None:
        self.baseline = baseline
        self.placeholders: dict[str, str] = {}
        self._received: list[Change] = []

    async def changes(self) -> Sequence[Change]:
        return list(self._received)

    def servers_started(self) -> None:
        self._received.clear()

    async def listen(self, stack: AsyncExitStack) -> None:
        if "mail" in self.baseline.schema:
            listen = partial(asyncio.get_running_loop().create_server, self._smtp)
            self.placeholders["smtp_port"] = str(await _serve(listen, stack))
        if "webhooks" in self.baseline.schema:
            port = await _serve(partial(asyncio.start_server, self._http), stack)
            self.placeholders["webhook_url"] = f"http://{LOOPBACK}:{port}"

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        """Called by aiosmtpd for each message."""
        self._received.append(Change("mail", None, _mail(envelope)))
        return "250 OK"

    def _smtp(self) -> asyncio.Protocol:
        from aiosmtpd.smtp import SMTP, AuthResult

        # It warns about a field that it sets itself, on every login.
        logging.getLogger("mail.log").setLevel(logging.ERROR)
        return SMTP(
            self,
            hostname="localhost",
            enable_SMTPUTF8=True,
            auth_require_tls=False,
            authenticator=lambda *_: AuthResult(success=True),
        )

    async def _http(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        import h11

        connection = h11.Connection(h11.SERVER)
        body = bytearray()
        with contextlib.closing(writer), contextlib.suppress(h11.ProtocolError, OSError):
            while not isinstance(event := connection.next_event(), h11.EndOfMessage):
                if isinstance(event, h11.Request):
                    request = event
                elif isinstance(event, h11.Data):
                    body += event.data
                elif isinstance(event, h11.ConnectionClosed):
                    return
                else:
                    connection.receive_data(await reader.read(2**16))
            row = {
                "method": request.method.decode(),
                "path": request.target.decode(errors="replace"),
                "body": _body(bytes(body), dict(request.headers).get(b"content-type", b"")),
            }
            self._received.append(Change("webhooks", None, row))
            writer.write(_ACCEPTED)
            await writer.drain()


_ACCEPTED = (
    b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 2\r\n"
    b"Connection: close\r\n\r\n{}"
)


async def _serve(listen: Callable[..., Awaitable[asyncio.Server]], stack: AsyncExitStack) -> int:
    port = stack.enter_context(reserved_port())
    stack.callback((await listen(LOOPBACK, port)).close)
    return port


def _mail(envelope: Any) -> Row:
    message = email.message_from_bytes(envelope.content, policy=email.policy.default)
    part = message.get_body(("plain", "html"))
    try:
        body = "" if part is None else part.get_content()
    except LookupError:  # A character set that Python does not know.
        body = envelope.content.decode(errors="replace")
    return {
        "from": envelope.mail_from,
        # From the envelope, which alone shows blind copies.
        "to": sorted(envelope.rcpt_tos),
        "subject": str(message["subject"] or ""),
        "body": body.replace("\r\n", "\n").strip(),
        "attachments": [item.get_filename() for item in message.iter_attachments()],
    }


def _body(data: bytes, content_type: bytes) -> Json:
    text = data.decode("utf-8-sig", errors="replace")
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text)
    if b"x-www-form-urlencoded" not in content_type or "=" not in text:
        return text or None
    return form_of(text)
