import genai_prices
import pytest
from genai_prices.data import providers

from doneness.models import ModelSettings
from doneness.models.address import address_of
from doneness.models.pricing import Pricing
from doneness.models.protocol import Tokens


@pytest.mark.parametrize("seller", ["openai", "anthropic"])
def test_kept_rates_give_the_librarys_price_in_every_tier(seller):
    settings = ModelSettings(f"{seller}/unlisted", "http://127.0.0.1:1/v1")
    pricing = Pricing(settings, address_of(settings))
    priced = 0
    for model in next(provider.models for provider in providers if provider.id == seller):
        for read, cached, kept in [(50, 0, 0), (9000, 4000, 700), (200_001, 5, 0), (900_000, 0, 9)]:
            usage = genai_prices.Usage(
                input_tokens=read,
                output_tokens=77,
                cache_read_tokens=cached,
                cache_write_tokens=kept,
            )
            try:
                listed = genai_prices.calc_price(usage, model.id, provider_id=seller).total_price
            except (LookupError, ValueError):
                continue
            ours = pricing.cost(Tokens(read, 77, cached, kept), model.id)
            assert ours == pytest.approx(float(listed)), model.id
            priced += 1
    assert priced > 40
