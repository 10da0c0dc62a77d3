"""The matcher's search against trying every way of pairing rows."""

from itertools import permutations, product

from hypothesis import given, settings, strategies as st

from doneness.core.records import Baseline, Change, Column, Table
from doneness.core.target import ANY, Allowed, Created, Outcome, Ref
from doneness.state import compare

COLUMNS = {
    "id": Column("number", generated=True),
    "kind": Column("text"),
    "parent": Column("number", references="nodes.id"),
}
BASELINE = Baseline({"nodes": Table(COLUMNS, ("id",))}, {"nodes": []})


@st.composite
def cases(draw):
    size = draw(st.integers(0, 4))
    count = max(0, size + draw(st.sampled_from([0, 0, 0, 1, 1, 2, -1])))
    parents = st.sampled_from([None, ANY, ANY, *(Ref(f"n{n}") for n in range(size))])
    kinds = st.sampled_from(["a", "b", ANY, ANY])
    wanted = [{"kind": draw(kinds), "parent": draw(parents)} for _ in range(size)]
    ids = st.sampled_from([None, *range(count)])
    rows = [
        {"id": n, "kind": draw(st.sampled_from("ab")), "parent": draw(ids)} for n in range(count)
    ]
    rule = st.tuples(st.fixed_dictionaries({"kind": kinds}), st.sampled_from([None, 1, 2]))
    return wanted, rows, draw(st.lists(rule, max_size=2))


def reachable(wanted, rows, rules):
    for chosen in permutations(rows, len(wanted)):
        ids = {Ref(f"n{n}"): row["id"] for n, row in enumerate(chosen)}

        def fits(fields, row, ids=ids):
            return all(v == ANY or ids.get(v, v) == row[k] for k, v in fields.items())

        rest = [row for row in rows if row not in chosen]
        if all(map(fits, wanted, chosen)) and any(
            all(fits(rules[rule][0], row) for rule, row in zip(picks, rest, strict=True))
            and all(most is None or picks.count(n) <= most for n, (_, most) in enumerate(rules))
            for picks in product(range(len(rules)), repeat=len(rest))
        ):
            return True
    return False


@settings(max_examples=600)
@given(cases())
def test_an_outcome_is_reached_exactly_when_some_pairing_reaches_it(case):
    wanted, rows, rules = case
    outcome = Outcome(
        created=tuple(Created("nodes", values, f"n{n}") for n, values in enumerate(wanted)),
        allowed=tuple(Allowed("nodes", "created", where, at_most=most) for where, most in rules),
    )
    reasons = compare(outcome, BASELINE, [Change("nodes", None, row) for row in rows])
    assert (not reasons) == reachable(wanted, rows, rules)
