"""Model settings for each role in a run: agent, user and judge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.core.names import unknown
from doneness.core.task import TaskInfo
from doneness.models.address import variables_of
from doneness.models.settings import ModelSettings

_ROLES = ("agent", "user", "judge", "reader")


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
    reader: ModelSettings | None = None
    """None is the built-in reader."""

    @classmethod
    def of(
        cls,
        *,
        user: str | None = None,
        judge: str | None = None,
        reader: str | None = None,
        rubrics: bool = True,
        base_url: str | None = None,
        base_urls: Mapping[str, str | None] | None = None,
        options: Mapping[str, Mapping[str, Json]] | None = None,
        shared: Mapping[str, Json] | None = None,
        user_may_leave: bool | None = None,
    ) -> Self:
        """Build the roles. Per-role `base_urls` and `options` override the shared values."""
        urls, own, common = base_urls or {}, options or {}, shared or {}
        for role in own.keys() - _ROLES:
            raise InputError(unknown("role", role, _ROLES), "options")

        def settings(
            role: str, model: str | None, like: ModelSettings | None
        ) -> ModelSettings | None:
            if model is not None:
                like = ModelSettings(model, base_url).with_options(common)
            if like is None:
                if urls.get(role) or own.get(role):
                    raise InputError(f"the {role} has settings but no model; add --{role} MODEL")
                return None
            url = urls.get(role) or like.base_url
            return replace(like, base_url=url).with_options(own.get(role, {}))

        as_user = settings("user", None if user == "scripted" else user, None)
        # The judge borrows the user's model and connection, but not how it samples.
        borrowed = None
        if as_user:
            sampling = ModelSettings(as_user.model).with_options(common).options
            borrowed = replace(as_user, options=sampling)
        return cls(
            as_user,
            settings("judge", judge, borrowed),
            rubrics,
            urls.get("agent") or base_url,
            {**common, **own.get("agent", {})},
            user_may_leave,
            settings("reader", reader, None),
        )

    def models(self, agent: str | None = None) -> dict[str, ModelSettings]:
        """The models that will be called, by role. `agent` is the agent's, if it is one."""
        judge = self.judge if self.rubrics else None
        found = {
            "agent": self.agent(agent) if agent else None,
            "user": self.user,
            "judge": judge,
            "reader": self.reader,
        }
        return {role: settings for role, settings in found.items() if settings}

    def key_variables(self, agent: str | None = None) -> list[str]:
        """The environment variables that the models read. `InputError` if a key is missing."""
        return sorted({name for each in self.models(agent).values() for name in variables_of(each)})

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
