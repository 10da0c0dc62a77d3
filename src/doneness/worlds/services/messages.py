"""HTTP requests and responses as values, and their bodies as JSON."""

import contextlib
import email.parser
import email.policy
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

from doneness.core.messages import Json, nesting_problem
from doneness.worlds.forms import fields_of, form_of
from doneness.worlds.services.routes import segments_of

Headers: TypeAlias = Sequence[tuple[str, str]]
"""Names are in lower case."""
_SIGN_IN_PAGE = re.compile(r"(?i)^[^?#]*/(log|sign)[_-]?in\b|^[^?#]*/sessions?/new\b")


def header(headers: Headers, name: str) -> str:
    return next((value for key, value in headers if key == name), "")


@dataclass(frozen=True, repr=False)
class HttpRequest:
    method: str
    path: str
    """As it was sent, with its escapes."""
    query: str = ""
    headers: Headers = ()
    body: bytes = b""

    @cached_property
    def segments(self) -> str:
        return segments_of(self.path)

    @property
    def is_read(self) -> bool:
        return self.method in ("GET", "HEAD", "OPTIONS")


@dataclass(frozen=True, slots=True, repr=False)
class HttpResponse:
    status: int
    headers: Headers = ()
    body: bytes = b""

    @classmethod
    def of(cls, status: int, value: Json, headers: Headers = ()) -> Self:
        """Text is sent as it is, and anything else as JSON."""
        is_text = isinstance(value, str)
        if not header(headers, "content-type"):
            kind = "text/plain; charset=utf-8" if is_text else "application/json"
            headers = [*headers, ("content-type", kind)]
        return cls(status, headers, (value if is_text else json.dumps(value)).encode())

    @property
    def failed(self) -> bool:
        """A 302 or 303 follows a form that was accepted, unless it leads to a sign-in page."""
        if self.status in (302, 303):
            return bool(_SIGN_IN_PAGE.search(header(self.headers, "location")))
        return self.status >= 400 or self.status in (301, 307, 308)


def parsed_body(body: bytes, content_type: str) -> Json:
    """JSON or a form's fields, or else text. Files and other binary content are only named."""
    kind = content_type.partition(";")[0].strip().lower()
    if kind == "multipart/form-data":
        return _multipart(body, content_type)
    text = body.decode("utf-8-sig", errors="replace")
    with contextlib.suppress(ValueError, RecursionError):
        if not nesting_problem(value := json.loads(text)):
            return value
    if kind == "application/x-www-form-urlencoded" and "=" in text:
        return form_of(text)
    if "\0" in text or text.count("\ufffd") > len(text) / 10:
        return f"[{kind or 'binary'}: {len(body):,} bytes]"
    return text or None


def _multipart(body: bytes, content_type: str) -> dict[str, Json]:
    head = f"Content-Type: {content_type}\r\n\r\n".encode("latin-1")
    message = email.parser.BytesParser(policy=email.policy.HTTP).parsebytes(head + body)
    pairs: list[tuple[str, Json]] = []
    for part in message.iter_parts():
        name = str(part.get_param("name", "", header="content-disposition"))
        data = part.get_payload(decode=True)
        data = data if isinstance(data, bytes) else b""
        file = {"filename": part.get_filename(), "bytes": len(data)}
        pairs.append((name, data.decode(errors="replace") if file["filename"] is None else file))
    return fields_of(pairs)
