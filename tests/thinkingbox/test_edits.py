import json

import pytest
from hypothesis import given, strategies as st

from doneness.core.errors import HarnessError
from doneness.suites.thinkingbox.edits import Origin

KEYS = st.sampled_from(["a", "b", "keys", "value"])
VALUES = st.recursive(
    st.sampled_from([None, True, 1, 1.0, 0, "x"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)
PADDING = "x" * 3000


@given(st.dictionaries(KEYS, VALUES), st.dictionaries(KEYS, VALUES), st.booleans())
def test_effects_come_back_exactly(start, end, large):
    if large:
        start, end = ({key: [PADDING, v] for key, v in side.items()} for side in (start, end))
    stored = json.loads(json.dumps(Origin(start).edit_to(end)))
    assert json.dumps(Origin(start).edited(stored)) == json.dumps(end)


def test_an_edit_is_small_and_fits_only_its_own_start():
    edit = Origin({"rows": [PADDING, 1]}).edit_to({"rows": [PADDING, 2]})
    assert len(json.dumps(edit)) < 200
    with pytest.raises(HarnessError, match="no longer starts"):
        Origin({"rows": [PADDING + "y", 1]}).edited(edit)
