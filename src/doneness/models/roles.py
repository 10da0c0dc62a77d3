"""Which model plays which part in a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.core.task import TaskInfo
from doneness.models.settings import ModelSettings


@dataclass(frozen=True, slots=True)
class Roles:
    user: ModelSettings | None = None
    """None is the scripted user."""
    judge: ModelSettings | None = None
    rubrics: bool = True
    agent_base_url: str | None = field(default=None, repr=False)
    agent_options: Mapping[str, Json] = field(default_factory=dict, repr=False)
    user_may_leave: bool | None = None
    """Whether a model as user can end the episode. By default it can, except on a prose brief."""

    def agent(self, model: str) -> ModelSettings:
        """The settings for an agent that is a model."""
        return ModelSettings(model, self.agent_base_url).with_options(self.agent_options)

    def check(self, infos: Sequence[TaskInfo], *, live_agent: bool) -> None:
        """Refuse tasks that need a model which was not given."""
        prose = [info.id for info in infos if info.needs_user_model]
        if prose and live_agent and self.user is None:
            raise InputError(f"only a model can play the user in {_some(prose)}; add --user MODEL")
        judged = [info.id for info in infos if info.rubrics]
        if judged and self.rubrics and self.judge is None:
            raise InputError(
                f"the rubrics of {_some(judged)} need a judge; add --judge MODEL or --no-rubrics"
            )


def _some(ids: Sequence[str]) -> str:
    return ids[0] if len(ids) == 1 else f"{ids[0]} and {len(ids) - 1} more"
