"""The user, the reader and the judge that a run's roles name."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from doneness import grading, users
from doneness.core.protocols import User
from doneness.episode import Participants
from doneness.models import Model, ModelSettings, Roles
from doneness.users import RuleReader, ScriptedUser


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

        reader = users.ModelReader(model(roles.reader)) if roles.reader else RuleReader()
        user: User = ScriptedUser(reader)
        if roles.user:
            user = users.ModelUser(model(roles.user), roles.user_may_leave, reader)
        judge = grading.ModelJudge(model(roles.judge)) if roles.judge and roles.rubrics else None
        yield Participants(user=user, judge=judge)
