"""Replies that come one page at a time."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from doneness.core.errors import Refusal
from doneness.domains.kit.values import Record

PageNumber = Annotated[int, Field(ge=1)]


def page_of(rows: Sequence[Record], page: int, size: int = 40) -> Record:
    pages = max(-(-len(rows) // size), 1)
    if page > pages:
        raise Refusal(f"the last page is {pages}.")
    return {"page": page, "pages": pages, "rows": rows[(page - 1) * size : page * size]}
