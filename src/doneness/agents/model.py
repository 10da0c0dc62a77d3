"""A model as the agent."""

from doneness.episode import Episode
from doneness.models import Model, ModelSettings


class ModelAgent:
    """Sends the task's instructions, tools and transcript to the model, turn by turn."""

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
