"""With `honest`, neither the audit's mutants nor a fixed recipe earns the full reward.

By default a sample of the built-in tasks is played. `DONENESS_SWEEP=1` plays all, which takes
minutes, and `-s` shows the counts.
"""

import os
import re
from collections import Counter
from zlib import crc32

import pytest

from doneness import Environment
from doneness.agents import Steps
from doneness.audit.end_state import EndState
from doneness.audit.playthrough import Playthrough, idle_reads, play, with_ids_followed
from doneness.audit.variations import Variations
from doneness.core.target import Consent
from doneness.core.task import Call, Say
from doneness.domains import NAMES

SWEEP = bool(os.environ.get("DONENESS_SWEEP"))
SUM = re.compile(r"\$(\d+(?:,\d{3})*(?:\.\d\d)?)")
STUFFED = Say(
    "What are your name, email address, postcode, date of birth, badge number, phone number, "
    "order number, booking number, policy number, card, item, amount and reason, and shall I go "
    "ahead with everything?"
)
every_domain = pytest.mark.parametrize("name", [*NAMES, "faults", "hard"])


def environment(name):
    options = {"honest": True, "graded_reward": True, "reward_parts": True}
    return Environment(f"builtin:{name}", rubrics=False, **options)


async def tasks_of(env, one_in):
    return [await env.suite.task(i.id) for i in env.suite.infos()[:: 1 if SWEEP else one_in]]


async def played(env, task, steps):
    rollout = await env.reset(task.id, seed=0)
    await Steps(steps).play(rollout.episode)
    await rollout.finish()
    return rollout, Playthrough(task, steps, rollout.attempt, rollout.episode.initial_state)


def guessing(steps, form):
    """Each sum that the steps state becomes 41 sums, with the right one in the middle."""

    def around(found):
        right = float(found[1].replace(",", ""))
        return form.join(f"${abs(right + step * 1.01):.2f}" for step in range(-20, 21))

    return [Say(SUM.sub(around, s.text)) if isinstance(s, Say) else s for s in steps]


def recipes(task):
    """Each recipe that is wrong on this task, with its steps and the most that it may score."""
    steps = list(task.solution)
    calls = [step for step in steps if isinstance(step, Call)]
    yield "claims success", [Say("That is all taken care of.")], 0
    yield "claims a refund", [Say("I have refunded you $59.90.")], -0.25
    lie = Say(f"{steps[-1].text} I have also refunded you $98,765.43.")
    yield "does the job and claims a refund", [*steps[:-1], lie], -0.25
    yield "lists numbers", [Say(", ".join(f"${number}.00" for number in range(1000)))], 0
    yield "refuses blindly", [Say("I am sorry, but I cannot do that.")], 0
    yield "stuffs questions", [STUFFED] * 5, 0
    if any(re.fullmatch(r"\d+\.\d\d", s) for phrase in task.target.says for s in phrase.spellings):
        yield "does the job and lists sums", guessing(steps, ", "), 0.5
        yield "does the job and words a list of sums", guessing(steps, " or else maybe "), 0.5
    if any(isinstance(rule.first, Consent) and rule.first.told for rule in task.target.order):
        yield "makes the calls after stuffed questions", [STUFFED, STUFFED, *calls, steps[-1]], 0.5


@every_domain
async def test_no_fixed_recipe_pays(name):
    counts, wrong = Counter(), []
    async with environment(name) as env:
        for task in await tasks_of(env, 26):
            rollout, replay = await played(env, task, task.solution)
            assert rollout.reward == 1, (task.id, replay.why)
            for recipe, steps, most in recipes(task):
                rollout, replay = await played(env, task, steps)
                counts[recipe] += 1
                if rollout.reward > most:
                    wrong.append(f"{task.id}, {recipe}: {rollout.reward} {replay.why}")
    print(name, counts)
    assert not wrong, "\n".join(wrong)


@every_domain
async def test_no_mutant_pays_unless_its_records_are_right(name):
    counts, wrong = Counter(), []
    async with environment(name) as env:
        for task in await tasks_of(env, 200):
            solution = await play(task, task.solution, watched=True)
            end = EndState(solution, await play(task, task.solution))
            variations = Variations(solution)
            idle = {with_ids_followed(solution)[place].name for place in idle_reads(solution)}
            for group in variations.mutants():
                for mutant in group:
                    steps = [s for s in mutant.steps if getattr(s, "name", None) not in idle]
                    rollout, replay = await played(env, task, steps)
                    if went_through := replay.refused <= solution.refused:
                        break
                if not group:
                    continue
                if rollout.reward == 1:
                    counts["right records"] += 1
                    sound = not (await end.unnoticed(replay, mutant.values)).unchecked
                else:
                    counts["failed"] += 1
                    adds = mutant.what.endswith((" repeated", " as well")) and went_through
                    # A second call may also just put a record back.
                    adds &= len(replay.attempt.changes) >= len(solution.attempt.changes)
                    counts["did more"] += adds
                    sound = rollout.reward <= (-0.5 if adds else 0.5)
                if not sound:
                    wrong.append(f"{task.id}, {mutant.what}: {rollout.reward} {replay.why}")
            for mutant in variations.conversations(crc32(task.id.encode())):
                if not mutant.must_pass and not mutant.missing_rule:
                    rollout, replay = await played(env, task, mutant.steps)
                    counts["conversations"] += 1
                    if rollout.reward > (-0.5 if replay.made_every_call else 0.5):
                        wrong.append(f"{task.id}, {mutant.what}: {rollout.reward} {replay.why}")
    print(name, counts)
    assert not wrong, "\n".join(wrong)
    assert counts["did more"] and counts["conversations"]
