"""Variations of a solution: rewrites that must still pass, and mutants that must fail."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

from doneness.agents import Mutation, Path, choices_of, leaves, mutations, with_argument
from doneness.audit.conversation import ConversationVariation, message_variations
from doneness.audit.identity import identity_mutants
from doneness.audit.playthrough import Playthrough, idle_reads, play, with_ids_followed
from doneness.core.messages import Json
from doneness.core.target import Target
from doneness.core.task import Call, Step, Task
from doneness.state import show

_FEWEST_WORDS_IN_PROSE = 2
_MOST_CHOICES = 6


@dataclass(frozen=True, slots=True)
class Variation:
    what: str
    steps: Sequence[Step]
    values: Sequence[Json] = ()
    """The arguments that it is about."""


class Variations:
    def __init__(self, solution: Playthrough) -> None:
        self._solution = solution
        self._steps = with_ids_followed(solution)
        self._idle: set[int] = set()
        self._records_only: Task | None = None

    async def skip_idle_reads(self) -> None:
        """Leave idle reads out of variations for speed, unless the solution then fails."""
        self._idle = {id(self._steps[place]) for place in idle_reads(self._solution)}
        if self._idle and not (await self.play(Variation("", self._steps))).passed:
            self._idle.clear()

    async def skip_conversation(self) -> None:
        """Let `play_mutant` try the calls alone, provided that the solution's calls alone pass."""
        task = self._solution.task
        if task.target is None or task.checks or not self._solution.answers:
            return
        self._records_only = replace(task, target=Target(task.target.outcomes))
        if not (await self._play_calls(self._records_only, self._steps)).passed:
            self._records_only = None

    async def play(self, variation: Variation | ConversationVariation) -> Playthrough:
        steps = [step for step in variation.steps if id(step) not in self._idle]
        return await play(self._solution.task, steps)

    async def play_mutant(self, variation: Variation) -> Playthrough:
        """Most mutants leave wrong records, which shows sooner without the conversation."""
        if self._records_only is not None:
            quick = await self._play_calls(self._records_only, variation.steps)
            if not quick.passed:
                return quick
        return await self.play(variation)

    async def _play_calls(self, task: Task, steps: Sequence[Step]) -> Playthrough:
        return await play(
            task, [s for s in steps if isinstance(s, Call) and id(s) not in self._idle]
        )

    def _call(self, place: int) -> Call:
        step = self._steps[place]
        assert isinstance(step, Call)
        return step

    def _name(self, place: int) -> str:
        return f"step {place + 1} ({self._call(place).tool})"

    def _with(self, place: int, *instead: Step) -> list[Step]:
        return [*self._steps[:place], *instead, *self._steps[place + 1 :]]

    def conversations(self, wording: int) -> Iterator[ConversationVariation]:
        """One variation of each kind that applies, in the wording that this number picks."""
        yield from message_variations(self._solution, self._steps, wording)
        yield from identity_mutants(self._solution, self._steps, wording)

    def swaps(self) -> Iterator[Variation]:
        """Swap adjacent writes, and any two writes that create rows in the same table."""
        written = self._solution.written
        places = list(written)
        makes = {p: {c.table for c in written[p] if c.before is None} for p in places}
        for first, second in combinations(places, 2):
            if places.index(second) == places.index(first) + 1 or makes[first] & makes[second]:
                steps = self._with(second)
                steps.insert(first, self._steps[second])
                yield Variation(f"{self._name(second)} before {self._name(first)}", steps)

    def rewordings(self) -> Iterator[Variation]:
        for place in self._solution.written:
            for path, text in self._prose(place).items():
                other = f"In short: {text[0].lower()}{text[1:].rstrip('.')}, as discussed."
                steps = self._with(place, with_argument(self._call(place), path, other))
                what = f"{_dotted(path)} in {self._name(place)} put in other words"
                yield Variation(what, steps, [other])

    def mutants(self) -> Iterator[Sequence[Variation]]:
        """Yield groups of mutants. Later ones in a group are fallbacks if a tool refuses."""
        for place in self._solution.written:
            call, name, prose = self._call(place), self._name(place), self._prose(place)
            sent = replace(call, arguments=self._solution.calls[place][0].arguments)
            values = [v for path, v in leaves(sent.arguments) if path not in prose]
            yield [Variation(f"{name} left out", self._with(place), values)]
            again = replace(call, name=None)
            yield [Variation(f"{name} repeated", self._with(place, call, again), values)]
            tool = self._solution.tool(call.tool)
            spelt = {path for path, _ in leaves(call.arguments)}
            for mutation in mutations(sent, tool, self._solution.initial_state.baseline):
                if mutation.path not in prose and mutation.path in spelt:
                    yield from self._mutated(
                        place, mutation, bool(choices_of(tool, mutation.path)), values
                    )

    def _mutated(
        self, place: int, mutation: Mutation, is_choice: bool, values: Sequence[Json]
    ) -> Iterator[Sequence[Variation]]:
        call, name, argument = self._call(place), self._name(place), _dotted(mutation.path)
        wrong = [(other, with_argument(call, mutation.path, other)) for other in mutation.others]
        instead = [
            Variation(
                f"{name} with {argument} {show(other)} for {show(mutation.value)}",
                self._with(place, changed),
                [other, mutation.value],
            )
            for other, changed in wrong
        ]
        yield from ([one] for one in instead[:_MOST_CHOICES]) if is_choice else [instead]
        if mutation.is_record:
            yield [
                Variation(
                    f"{name} done for {argument} {show(other)} as well",
                    self._with(place, call, replace(changed, name=None)),
                    [*values, other],
                )
                for other, changed in wrong
            ]

    def _prose(self, place: int) -> dict[Path, str]:
        """Arguments in the agent's own words: nothing that it could have copied them from."""
        return {
            path: value
            for path, value in leaves(self._call(place).arguments)
            if isinstance(value, str)
            and len(value.split()) >= _FEWEST_WORDS_IN_PROSE
            and not self._is_given(value, place)
        }

    def _is_given(self, text: str, place: int) -> bool:
        replies = (reply.text for at, (_, reply) in self._solution.calls.items() if at < place)
        own = (call.arguments for at, (call, _) in self._solution.calls.items() if at < place)
        forms = (text.casefold(), json.dumps(text)[1:-1].casefold())
        if any(form in self._readable for form in forms):
            return True
        # A reply that only echoes the agent's earlier words does not make them given.
        echoed = any(value == text for arguments in own for _, value in leaves(arguments))
        return not echoed and any(form in reply.casefold() for reply in replies for form in forms)

    @cached_property
    def _readable(self) -> str:
        initial_state, brief = self._solution.initial_state, self._solution.task.user
        held = (
            value
            for rows in initial_state.baseline.records.values()
            for _, value in leaves(rows)
            if isinstance(value, str) and " " in value
        )
        texts = [
            *initial_state.instructions,
            *(f"{tool.description} {tool.input_schema}" for tool in initial_state.tools),
            *(brief.opens, brief.wants, brief.prose),
            *(fact.value for fact in brief.knows),
            *(fact.value for line in brief.script for fact in line.knows),
            *(line.say for line in brief.script),
            *(message.text for message in self._solution.task.history),
            *held,
        ]
        return "\n".join(texts).casefold()


def _dotted(path: Path) -> str:
    return ".".join(map(str, path))
