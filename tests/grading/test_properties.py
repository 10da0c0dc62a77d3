import asyncio
from dataclasses import replace

from hypothesis import given, strategies as st

from doneness.agents import Steps
from doneness.core.target import ANY, Created, Ref, Target
from doneness.core.task import Call, Got
from doneness.episode import run_attempt
from tests.support.corner_shop import CLOSE, MAIL, REFUND, REFUNDED, shop_task

TOPICS = ("recall", "survey")
TASK = shop_task(
    target=Target(
        (
            replace(
                REFUNDED,
                created=(
                    *REFUNDED.created,
                    *(Created("tickets", {"topic": topic}, topic) for topic in TOPICS),
                    *(Created("notes", {"ticket": Ref(topic), "text": ANY}) for topic in TOPICS),
                ),
            ),
        )
    )
)
# The calls within a chain depend on each other; the chains do not.
CHAINS = [
    [REFUND],
    [CLOSE],
    [MAIL],
    *(
        [
            Call("open_ticket", {"topic": topic}, topic),
            Call("add_note", {"ticket": Got(topic, ("id",)), "text": "Follow up."}),
        ]
        for topic in TOPICS
    ),
]
words = st.text(st.characters(codec="utf-8"), max_size=8)
writes = st.one_of(
    st.sampled_from([REFUND, MAIL, Call("close_ticket", {"ticket": 2})]),
    st.builds(
        Call,
        st.just("refund"),
        st.fixed_dictionaries(
            {"order": st.sampled_from([7, 8]), "customer": st.integers(1, 2), "amount": words}
        ),
    ),
    st.builds(Call, st.just("tag"), st.fixed_dictionaries({"order": st.just(7), "label": words})),
    st.builds(Call, st.just("open_ticket"), st.fixed_dictionaries({"topic": words})),
    st.builds(
        Call,
        st.just("add_note"),
        st.fixed_dictionaries({"ticket": st.integers(1, 2), "text": words}),
    ),
)


def interleavings(chains):
    turns = [number for number, chain in enumerate(chains) for _ in chain]

    def calls(order):
        left = [iter(chain) for chain in chains]
        return [next(left[number]) for number in order]

    return st.permutations(turns).map(calls)


def status(steps):
    return asyncio.run(run_attempt(TASK, Steps(steps)))[0].verdict.status


@given(interleavings(CHAINS))
def test_the_solution_passes_in_any_order(steps):
    assert status(steps) == "pass"


@given(st.data(), writes)
def test_any_unexpected_change_fails_wherever_it_comes(data, extra):
    assert status(data.draw(interleavings([*CHAINS, [extra]]))) == "fail"


@given(st.data(), st.lists(st.sampled_from(range(len(CHAINS))), unique=True))
def test_only_the_whole_job_passes_in_whatever_order(data, kept):
    steps = data.draw(interleavings([CHAINS[number] for number in kept]))
    assert status(steps) == ("pass" if len(kept) == len(CHAINS) else "fail")
