"""The tokens and money that a team's own agent says a turn has used."""

from typing import Annotated, Self

from pydantic import AliasChoices, AliasPath, BaseModel, ConfigDict, Field, ValidationError

from doneness.core.errors import FatalError
from doneness.core.messages import Json
from doneness.core.usage import UNREPORTED, Meter, Usage

Count = Annotated[int, Field(ge=0, lt=10**12)]


class UsageReport(BaseModel):
    """Also under the names that Chat Completions, Anthropic and LangChain give these numbers."""

    model_config = ConfigDict(allow_inf_nan=False, strict=True)

    input_tokens: Count | None = Field(
        None, validation_alias=AliasChoices("input_tokens", "prompt_tokens")
    )
    output_tokens: Count | None = Field(
        None, validation_alias=AliasChoices("output_tokens", "completion_tokens")
    )
    cached_tokens: Count | None = Field(
        None,
        validation_alias=AliasChoices(
            "cached_tokens",
            AliasPath("prompt_tokens_details", "cached_tokens"),
            AliasPath("input_tokens_details", "cached_tokens"),
            AliasPath("input_token_details", "cache_read"),
        ),
    )
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    """Anthropic counts these two apart from `input_tokens`."""
    requests: Count = 1
    cost: float | None = Field(None, ge=0)
    model: str | None = None

    @classmethod
    def of(cls, value: Json) -> Self:
        try:
            report = cls.model_validate(value)
        except ValidationError as error:
            first = error.errors()[0]
            cause = " ".join([*map(str, first["loc"]), f"({first['msg'].lower()})"])
            raise FatalError(f"the agent's usage cannot be read: {cause}") from None
        if report.cost is None and None in (report.input_tokens, report.output_tokens):
            raise FatalError("the agent's usage needs input_tokens and output_tokens, or cost")
        return report

    @property
    def usage(self) -> Usage:
        reused, stored = self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0
        read, written = (self.input_tokens or 0) + reused + stored, self.output_tokens or 0
        cached, cost = self.cached_tokens or reused, self.cost
        if cost is None and self.model is not None:
            import genai_prices

            counts = genai_prices.Usage(
                input_tokens=read,
                output_tokens=written,
                cache_read_tokens=cached,
                cache_write_tokens=stored,
            )
            try:
                cost = float(genai_prices.calc_price(counts, self.model).total_price)
            except (LookupError, ValueError):
                cost = None
        return Usage(self.requests, 0, read, cached, written, cost=cost)


class UsageLog:
    """One attempt's reports. Once any turn has one, a turn without makes the cost unknown."""

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self.reports: list[Json] = []
        """Those of the present turn. The agent's thread appends to it."""
        self._has_report = self._has_gap = False

    def end_turn(self) -> None:
        reports, self.reports = self.reports, []
        for report in reports:
            self._meter.add("agent", UsageReport.of(report).usage)
        self._has_report |= bool(reports)
        self._has_gap |= not reports
        if self._has_report and self._has_gap:
            self._meter.add("agent", UNREPORTED)
