"""Compute the cost of a reply from its token counts."""

import math
import time
from typing import Any

from doneness.models.address import Address, address_of
from doneness.models.protocol import Tokens
from doneness.models.settings import ModelSettings, Prices

_LISTED_AS = ("input", "output", "cache_read", "cache_write")
_SAMPLE = Tokens(input=1009, output=211, cached=307, cache_write=101)


class Pricing:
    def __init__(self, settings: ModelSettings, address: Address) -> None:
        self._settings = settings
        self._address = address
        self._unpriced: set[str] = set()
        self._rates: dict[str, tuple[float, Prices, float]] = {}

    def cost(self, tokens: Tokens, served_by: object) -> float | None:
        """Dollars, or None where no price is known. `served_by` is the model named in the reply."""
        if self._settings.prices:
            return _at(self._settings.prices, tokens)
        if tokens.billed is not None:
            return tokens.billed
        # The reply's name comes first, because an Azure deployment can be called anything.
        for name in (served_by, self._settings.name):
            if isinstance(name, str) and name not in self._unpriced:
                try:
                    return self._listed(name, tokens)
                except LookupError:
                    self._unpriced.add(name)
                except ValueError:
                    return None  # The counts contradict each other.
        return None

    def _listed(self, name: str, tokens: Tokens) -> float:
        # Working a price out takes the library a tenth of all our CPU for a model call, so its
        # rates are kept, for the minute, since some go by the time of day.
        minute = time.time() // 60
        if name not in self._rates or self._rates[name][0] != minute:
            self._rates[name] = minute, *self._plain_rates(name)
        _, prices, most_input = self._rates[name]
        if tokens.cached + tokens.cache_write <= tokens.input <= most_input:
            return _at(prices, tokens)
        return float(self._worked_out(name, tokens).total_price)

    def _plain_rates(self, name: str) -> tuple[Prices, float]:
        """The listed rates, and up to how many input tokens they are the whole price."""
        sample = self._worked_out(name, _SAMPLE)
        listed = [getattr(sample.model_price, f"{kind}_mtok") for kind in _LISTED_AS]
        starts = [tier.start for rate in listed for tier in getattr(rate, "tiers", ())]
        read, written, *cache = (
            None if rate is None else float(getattr(rate, "base", rate)) for rate in listed
        )
        prices = Prices(read or 0.0, written or 0.0, *cache)
        whole = math.isclose(_at(prices, _SAMPLE), sample.total_price)
        return prices, min(starts, default=math.inf) if whole else -1

    def _worked_out(self, name: str, tokens: Tokens) -> Any:
        import genai_prices

        usage = genai_prices.Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cached,
            cache_write_tokens=tokens.cache_write,
        )
        try:
            return genai_prices.calc_price(usage, name, provider_id=self._seller())
        except LookupError:
            return genai_prices.calc_price(usage, name, provider_api_url=self._address.url)

    def _seller(self) -> str:
        """An unknown host is taken for a gateway to the protocol's own provider."""
        provider = self._settings.provider.removesuffix("-responses")
        return self._address.vendor or ("openai" if provider == "responses" else provider)


def may_be_priced(settings: ModelSettings) -> bool:
    """Whether a price may be known, as far as can be told before any request."""
    address = address_of(settings)
    # Azure's replies name the model behind a deployment, and OpenRouter's say what they cost.
    if settings.on_azure or address.vendor in ("azure", "openrouter"):
        return True
    return Pricing(settings, address).cost(Tokens(1, 1), None) is not None


def _at(prices: Prices, tokens: Tokens) -> float:
    fresh = max(0, tokens.input - tokens.cached - tokens.cache_write)
    read_price = prices.input if prices.cached is None else prices.cached
    write_price = prices.input if prices.cache_write is None else prices.cache_write
    total = fresh * prices.input + tokens.output * prices.output
    total += tokens.cached * read_price + tokens.cache_write * write_price
    return total / 1e6
