"""Decides whether a lasting failure is the agent's, costs one attempt, or stops the run."""

from dataclasses import dataclass

from doneness.core.errors import AgentError, FatalError, HarnessError
from doneness.models.address import Address
from doneness.models.failures import RequestFailure
from doneness.models.settings import ModelSettings

_AGENT_ENDINGS = {"overflow": "context_overflow", "malformed": "malformed_call"}
_REFUSALS = ("rejected", "template", "overflow")
_MOST_DIFFERENT_REFUSALS = 3
_MOST_REFUSALS = 6
"""Higher, because attempts at one odd task all send the same request."""


@dataclass(frozen=True, slots=True)
class FailedRequest:
    role: str
    url: str
    body: bytes
    opening: bool
    """Whether the model has written nothing in this attempt yet."""
    instructions: int
    switched: bool
    """Whether it went to Responses because Chat Completions refused it."""


class Blame:
    def __init__(self, settings: ModelSettings, address: Address) -> None:
        self._settings = settings
        self._address = address
        self._refused: list[int] = []
        self.answered = False
        """Whether the server has ever accepted a request."""

    def error(self, failure: RequestFailure, request: FailedRequest) -> Exception:
        detail = " ".join(self._address.scrub(str(failure)).split())[:500].rstrip(".")
        model = f"The {request.role}'s model {self._settings.model}"
        cause = f"{model} at {request.url} failed: {detail}."
        if remedy := self._remedy(failure, request):
            return FatalError(f"{cause} {remedy}")
        if failure.kind == "fatal":
            return FatalError(cause)
        if failure.kind in _AGENT_ENDINGS and request.role == "agent":
            return AgentError(_AGENT_ENDINGS[failure.kind], cause)
        if failure.kind in _REFUSALS and not self.answered:
            self._refused.append(hash(request.body))
            count = len(self._refused)
            if count >= _MOST_REFUSALS or len(set(self._refused)) >= _MOST_DIFFERENT_REFUSALS:
                remedy = self._general_remedy(failure, request)
                return FatalError(f"{cause} It refused {count} requests and took none. {remedy}")
        return HarnessError(cause)

    def _remedy(self, failure: RequestFailure, request: FailedRequest) -> str | None:
        """What to change, where this one failure proves a setting wrong."""
        option = f"--{request.role}-option"
        match failure.kind:
            case "key":
                return self._address.key_hint
            case "stalled":
                return "The limit does not lift; the quota may be spent."
            case "unreachable" if not self.answered:
                return "Check the base URL, and that the server is running."
            case "overflow" if request.opening and request.role == "agent":
                remedy = self._general_remedy(failure, request)
                return (
                    f"This was an attempt's first request, so the agent is not to blame. {remedy}"
                )
            case "template" if request.opening and request.instructions > 1:
                if not self._settings.join_system:
                    return (
                        f"If its template takes one system message, add {option} join_system=true."
                    )
            case "needs_responses":
                return self._general_remedy(failure, request)
            case "fatal" if request.switched and not self.answered:
                return self._general_remedy(failure, request)
        if failure.kind == "fatal" or (failure.kind == "rejected" and not self.answered):
            for name in self._settings.options:
                if name in str(failure) or (
                    name == "reasoning_effort" and "effort" in str(failure)
                ):
                    return f"Change or remove {option} {name}."
        return None

    def _general_remedy(self, failure: RequestFailure, request: FailedRequest) -> str:
        option = f"--{request.role}-option"
        if failure.kind == "overflow":
            return f"Give the model a larger context window, or lower {option} max_tokens."
        if request.switched or failure.kind == "needs_responses":
            return (
                "This model takes tools with reasoning only on the Responses API. Use "
                "responses/NAME at a server that has it, with options that it knows, or add "
                f"{option} reasoning_effort=none."
            )
        return f"Check the model's name, the base URL and each {option}."
