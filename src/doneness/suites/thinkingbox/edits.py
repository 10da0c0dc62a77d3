"""A server's final effects, stored as an edit of its first ones and restored exactly.

Tests can tell `1` from `1.0` and one order of keys from another, so the edit keeps both.
"""

import hashlib
import json
from collections.abc import Mapping

from doneness.core.errors import HarnessError
from doneness.core.messages import Json

_STORED_WHOLE = 2000


class Origin:
    """The effects of a server on which nothing has been done yet."""

    def __init__(self, effects: Mapping[str, Json]) -> None:
        self.effects = effects
        self._digests: dict[str, str | None] = {}

    def _digest(self, key: str) -> str | None:
        """None for a small value. Its successor is stored whole, so the start may be random."""
        if key not in self._digests:
            text = json.dumps(self.effects.get(key)).encode()
            large = len(text) > _STORED_WHOLE
            self._digests[key] = hashlib.sha256(text).hexdigest()[:16] if large else None
        return self._digests[key]

    def edit_to(self, effects: Mapping[str, Json]) -> Json:
        edit = _edit(dict(self.effects), dict(effects))
        for key, part in edit["keys"].items():
            digest = self._digest(key)
            edit["keys"][key] = part | {"of": digest} if digest else {"value": effects[key]}
        return edit

    def edited(self, edit: Json) -> dict[str, Json]:
        """Shares its unchanged parts with the origin."""
        stale = any("of" in p and p["of"] != self._digest(key) for key, p in edit["keys"].items())
        if stale or any(
            k not in self.effects and k not in edit["keys"] for k in edit.get("order", ())
        ):
            raise HarnessError("the task no longer starts from the records that this attempt had")
        effects: dict[str, Json] = _edited(self.effects, edit)
        return effects


def _same(old: Json, new: Json) -> bool:
    return old is new or (old == new and repr(old) == repr(new))


def _edit(old: Json, new: Json) -> Json:
    if isinstance(old, dict) and isinstance(new, dict):
        keys = {
            key: _edit(old.get(key), value)
            for key, value in new.items()
            if key not in old or not _same(old[key], value)
        }
        return {"keys": keys} | ({} if list(old | keys) == list(new) else {"order": list(new)})
    if isinstance(old, list) and isinstance(new, list):
        items = [
            [place, _edit(old[place] if place < len(old) else None, item)]
            for place, item in enumerate(new)
            if place >= len(old) or not _same(old[place], item)
        ]
        return {"items": items, "length": len(new)}
    return {"value": new}


def _edited(old: Json, edit: Json) -> Json:
    if "keys" in edit:
        new = {**old, **{key: _edited(old.get(key), part) for key, part in edit["keys"].items()}}
        return {key: new[key] for key in edit["order"]} if "order" in edit else new
    if "items" in edit:
        items = (old + [None] * edit["length"])[: edit["length"]]
        for place, part in edit["items"]:
            items[place] = _edited(items[place], part)
        return items
    return edit["value"]
