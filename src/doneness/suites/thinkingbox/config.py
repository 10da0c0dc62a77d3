"""The models that a `tb` configuration file names."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.suites.thinkingbox.files import Yaml

_PROVIDERS = {"aoai": "openai", "aoai_responses": "responses", "anthropic": "anthropic"}
_PLACES: dict[str, list[tuple[str, ...]]] = {
    "agent": [("orchestrator", "agent_model"), ("agent_model",)],
    "user": [("user_model",)],
    "judge": [("judge_model",)],
}
_UNSUPPORTED = ("client_certificate", "trust_ca_path", "use_stateful_protocol")


@dataclass(frozen=True, slots=True)
class ConfiguredModel:
    model: str
    base_url: str = field(repr=False)
    options: dict[str, Json] = field(repr=False)
    """As `--agent-option` would give them."""


class _Model(BaseModel):
    deployment: str
    endpoint_url: str | None = None
    account_name: str | None = None
    api_version: str = "2024-10-21"
    credential: dict[str, Json] | str | None = None
    headers: dict[str, str] | None = None
    timeout: float | None = None
    max_completion_tokens: int = 4096
    parallel_tool_calls: bool = False
    temperature: float | None = None
    seed: int | None = None
    is_reasoning: bool = False
    reasoning_effort: str | None = None
    disabled_params: list[str] = []
    top_p: float | None = None
    top_k: int | None = None
    stop_sequences: list[str] | None = None
    thinking: dict[str, Json] | None = None
    output_config: dict[str, Json] | None = None


class Config:
    def __init__(self, path: Path) -> None:
        self._source = Yaml.read(path)
        self._values = self._source.mapping()
        if not any(keys[0] in self._values for places in _PLACES.values() for keys in places):
            raise InputError("this names no model, so it is not a tb configuration", str(path))

    @property
    def user_may_leave(self) -> bool:
        return self._values.get("user_can_end_conversation") is True

    def model(self, role: str) -> ConfiguredModel | None:
        for keys in _PLACES[role]:
            found: Json = self._values
            for key in keys:
                found = found.get(key) if isinstance(found, dict) else None
            if found is not None:
                return self._configured(role, found, keys)
        return None

    def _configured(self, role: str, found: Json, keys: tuple[str, ...]) -> ConfiguredModel:
        def refusal(cause: str, key: str) -> InputError:
            return InputError(f"{keys[-1]}: {cause}", self._source.place(*keys, key))

        kind = found.get("type", "aoai") if isinstance(found, dict) else None
        if not isinstance(kind, str) or kind not in _PROVIDERS:
            raise refusal(
                f"the type {kind!r} is not supported; use {', '.join(_PROVIDERS)}", "type"
            )
        for key in _UNSUPPORTED:
            if found.get(key):
                raise refusal(f"{key} is not supported", key)
        given = self._source.parse(_Model, found, *keys)
        options = _options(kind, given)
        if role == "judge":
            # Their limit is cut to their judge's one-word answers. Ours gives its reasons.
            options.pop("max_completion_tokens" if kind == "aoai" else "max_tokens", None)
        if given.credential is not None:
            credential = given.credential
            credential = {"type": credential} if isinstance(credential, str) else credential
            if credential.get("type", "api-key") != "api-key" or "api_key" not in credential:
                cause = (
                    "only a credential of type api-key, with its api_key, is supported, not "
                    "az-cli, managed-identity or azure-identity. Or leave it out, and put the key "
                    "in the provider's usual variable"
                )
                raise refusal(cause, "credential")
            options["api_key"] = str(credential["api_key"])
        provider, url = _PROVIDERS[kind], given.endpoint_url
        if url is None:
            if given.account_name is None or kind == "anthropic":
                raise refusal("endpoint_url is required", "endpoint_url")
            url = f"https://{given.account_name}.openai.azure.com/openai"
            provider = "azure" if kind == "aoai" else provider
            options["api_version"] = given.api_version
        return ConfiguredModel(f"{provider}/{given.deployment}", url, options)


def _options(kind: str, given: _Model) -> dict[str, Json]:
    limit = "max_completion_tokens" if kind == "aoai" else "max_tokens"
    options: dict[str, Json] = {
        limit: given.max_completion_tokens,
        "parallel_tool_calls": given.parallel_tool_calls,
        "headers": given.headers,
        "timeout": given.timeout,
    }
    if kind == "anthropic":
        own = {"temperature", "top_p", "top_k", "stop_sequences", "thinking", "output_config"}
        options |= given.model_dump(include=own)
    else:
        options["temperature"] = 1.0 if given.temperature is None else given.temperature
        options["reasoning_effort"] = given.reasoning_effort if given.is_reasoning else None
    if kind == "aoai":
        options["seed"] = given.seed
    if kind == "aoai_responses" and given.is_reasoning:
        options["system_role"] = "developer"
    return {k: v for k, v in options.items() if v is not None and k not in given.disabled_params}
