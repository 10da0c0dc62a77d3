"""A model as the agent, and the models that play beside it."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from doneness.episode import Episode, Participants
from doneness.grading import ModelJudge
from doneness.models import Model, ModelSettings, Roles
from doneness.users import ModelUser, ScriptedUser


class ModelAgent:
    """Sends the task's instructions, tools and transcript, and no words of its own."""

    def __init__(self, settings: ModelSettings) -> None:
        self._model = Model(settings)

    async def play(self, episode: Episode) -> None:
        # A request is never cut short by the time limit: until it is answered, a slow model
        # cannot be told from a hung provider, which must not cost the agent the attempt.
        while not episode.done:
            if episode.seconds_left <= 0:
                episode.end("time_limit")
                return
            message = await self._model.complete(
                episode.instructions,
                episode.transcript,
                episode.tools,
                role="agent",
                meter=episode.meter,
            )
            await episode.step(message)

    async def close(self) -> None:
        await self._model.close()


@asynccontextmanager
async def open_participants(roles: Roles) -> AsyncIterator[Participants]:
    """The user and the judge, or `InputError` for a missing key. Nothing is sent yet."""
    async with AsyncExitStack() as stack:
        models: dict[ModelSettings, Model] = {}

        def model(settings: ModelSettings) -> Model:
            # Roles with the same settings share connections, and what they learn of rate limits.
            if settings not in models:
                models[settings] = Model(settings)
                stack.push_async_callback(models[settings].close)
            return models[settings]

        user = ModelUser(model(roles.user), roles.user_may_leave) if roles.user else ScriptedUser()
        judge = ModelJudge(model(roles.judge)) if roles.judge and roles.rubrics else None
        yield Participants(user=user, judge=judge)
