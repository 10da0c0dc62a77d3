"""Replies that come one page at a time."""

from collections.abc import Collection, Sequence
from typing import Annotated

from pydantic import Field

from doneness.core.errors import Refusal
from doneness.domains.kit.values import Record

PageNumber = Annotated[int, Field(ge=1)]


def page_of(
    rows: Sequence[Record], page: int, hidden: Collection[str] = (), size: int = 40
) -> Record:
    """Leaves out the hidden columns, and those without a value."""
    pages = max(-(-len(rows) // size), 1)
    if page > pages:
        raise Refusal(f"the last page is {pages}.")
    shown = [
        {name: value for name, value in row.items() if value is not None and name not in hidden}
        for row in rows[(page - 1) * size : page * size]
    ]
    return {"page": page, "pages": pages, "rows": shown}
