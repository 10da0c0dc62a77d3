"""What a reply cost."""

from doneness.models.address import Address, address_of
from doneness.models.settings import ModelSettings, Prices
from doneness.models.wire import Tokens


class Pricing:
    def __init__(self, settings: ModelSettings, address: Address) -> None:
        self._settings = settings
        self._address = address
        self._unpriced: set[str] = set()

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
        import genai_prices

        usage = genai_prices.Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cached,
            cache_write_tokens=tokens.cache_write,
        )
        try:
            price = genai_prices.calc_price(usage, name, provider_id=self._seller())
        except LookupError:
            price = genai_prices.calc_price(usage, name, provider_api_url=self._address.url)
        return float(price.total_price)

    def _seller(self) -> str:
        """An unknown host is taken for a gateway to the protocol's own provider."""
        provider = self._settings.provider
        return self._address.vendor or ("openai" if provider == "responses" else provider)


def may_be_priced(settings: ModelSettings) -> bool:
    """False where it is clear before any request that the cost will be unknown."""
    address = address_of(settings)
    # Azure's replies name the model behind a deployment, and OpenRouter's say what they cost.
    if {settings.provider, address.vendor} & {"azure", "openrouter"}:
        return True
    return Pricing(settings, address).cost(Tokens(1, 1), None) is not None


def _at(prices: Prices, tokens: Tokens) -> float:
    fresh = max(0, tokens.input - tokens.cached - tokens.cache_write)
    read_price = prices.input if prices.cached is None else prices.cached
    write_price = prices.input if prices.cache_write is None else prices.cache_write
    total = fresh * prices.input + tokens.output * prices.output
    total += tokens.cached * read_price + tokens.cache_write * write_price
    return total / 1e6
