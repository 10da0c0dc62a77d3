"""Reading what a player types, and showing tools."""

from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from doneness.core.errors import InputError
from doneness.play.signatures import signature
from doneness.play.steps import calls_in, words_of
from doneness.worlds.tools.functions import FunctionTool


class Item(BaseModel):
    sku: Annotated[str, Field(description="As on the box.")]
    parts: list["Item"] = []


def ship(
    zip: str,
    count: Annotated[int, Field(ge=1)] = 1,
    speed: Literal["slow", "fast"] | None = None,
    items: list[Item] | None = None,
):
    """Send goods."""


SHIP = FunctionTool.of(ship).spec


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        ("call ship zip=02139 count=2", [{"zip": "02139", "count": 2}]),
        ("call ship zip=7 speed=null", [{"zip": "7", "speed": None}]),
        ("call ship zip=null ship", [{"zip": "null"}, {}]),
        ('call ship zip="it\'s \\"a=b\\"" count=x', [{"zip": 'it\'s "a=b"', "count": "x"}]),
        ("call ship zip='Köln 1' ship zip=", [{"zip": "Köln 1"}, {"zip": ""}]),
        ('call ship {"zip": "a = b"}  ship {"count": 1}', [{"zip": "a = b"}, {"count": 1}]),
        ("""call ship '{"zip": "1"}'""", [{"zip": "1"}]),
        ('call ship items=[{"sku": "a b"}]', [{"items": [{"sku": "a b"}]}]),
    ],
)
def test_a_line_reads_as_meant(line, arguments):
    assert [call.arguments for call in calls_in(words_of(line)[1:], [SHIP])] == arguments


@pytest.mark.parametrize(
    "line",
    ["call", "call zip=1", "call ship {zip: 1}", 'call ship zip="open', "call ship zip=two words"],
)
def test_a_line_that_cannot_be_read_is_refused(line):
    with pytest.raises(InputError):
        calls_in(words_of(line)[1:], [SHIP])


def test_spoken_text_stays_as_typed():
    assert words_of('say It\'s "$5"  {ok}') == ["say", 'It\'s "$5"  {ok}']


def test_a_signature_tells_all_that_the_schema_does():
    assert signature(SHIP) == (
        'ship(zip: string, count?: integer (>= 1) = 1, speed?: "slow"|"fast"|null, '
        "items?: [{sku: string, parts?: [Item] = []}]|null)\n"
        "    Send goods.\n"
        "    items.sku: As on the box."
    )
