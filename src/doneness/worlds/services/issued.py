"""Keeps the sessions and tokens that an application saves out of an attempt's changes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from doneness.core.messages import Json
from doneness.core.records import Change, Schema
from doneness.state import column_of, table_of
from doneness.system import HIDDEN, Credentials


class IssuedCredentials:
    """In a graded column, only values that the application made up are hidden, each by a number.

    So hiding never makes a wrong value look like the right one, or two rows like one.
    """

    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._masks: dict[str, str] = {}
        self._last: Sequence[Change] = ()

    @contextmanager
    def watching(self, sent: bytes) -> Iterator[None]:
        """Take the credentials that are first learned in this block as issued, unless `sent`."""
        known = len(self._credentials.values)
        yield
        if new := list(self._credentials.values)[known:]:
            # A row that was read before must not seem to change now.
            seen = repr((self._last, sent))
            for value in (value for value in new if value not in seen):
                self._masks[value] = f"{HIDDEN}{len(self._masks) + 1}"

    def hidden_in(self, changes: Sequence[Change], schema: Schema) -> Sequence[Change]:
        self._last = changes
        if not self._credentials.values:
            return changes
        return [self._hidden(change, schema) for change in changes]

    def _hidden(self, change: Change, schema: Schema) -> Change:
        if change.after is None:
            return change
        table, after = table_of(schema, change.table), dict(change.after)
        for name, value in change.after.items():
            if change.before is None or change.before.get(name) != value:
                after[name] = self._masked(value, table.ignored or column_of(table, name).ignored)
        return replace(change, after=after)

    def _masked(self, value: Json, is_ignored: bool) -> Json:
        if isinstance(value, dict):
            return {key: self._masked(item, is_ignored) for key, item in value.items()}
        if isinstance(value, list):
            return [self._masked(item, is_ignored) for item in value]
        if not isinstance(value, str):
            return value
        for secret, mask in self._masks.items():
            value = value.replace(secret, mask)
        return self._credentials.hide_known(value) if is_ignored else value
