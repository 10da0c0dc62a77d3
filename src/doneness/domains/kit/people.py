"""Fictional people, with addresses and phone numbers that reach nobody."""

from dataclasses import dataclass
from datetime import date, timedelta

from doneness.domains.kit.dice import Dice

FIRST_NAMES = (
    *("Amara", "Anders", "Beatriz", "Callum", "Chiara", "Dmitri", "Elif", "Emeka", "Farah"),
    *("Gideon", "Hana", "Idris", "Ingrid", "Joaquin", "Keiko", "Lars", "Leila", "Marek", "Mei"),
    *("Nadia", "Niall", "Odile", "Pavel", "Priya", "Rafael", "Rosalind", "Sanjay", "Signe"),
    *("Tariq", "Thandi", "Ulrich", "Vera", "Wendell", "Ximena", "Yusuf", "Zofia"),
)
SURNAMES = (
    *("Abara", "Bergstrom", "Castellan", "Delacroix", "Eriksen", "Fontaine", "Galloway"),
    *("Haddad", "Ivanova", "Jansen", "Kowalczyk", "Lindqvist", "Moreau", "Nakamura", "Okafor"),
    *("Petrakis", "Quintero", "Rahman", "Salazar", "Tanaka", "Underhill", "Varga", "Whitlock"),
    *("Yilmaz", "Zielinski", "Marchetti", "Osei", "Brennan", "Novak", "Deshmukh"),
)
_STREETS = ("Alder", "Beacon", "Cobble", "Foundry", "Heron", "Juniper", "Larch", "Quarry", "Tanner")
_CITIES = ("Ashmere", "Brindlewick", "Corvale", "Dunhollow", "Eastmarch", "Fenbridge", "Larkhaven")


@dataclass(frozen=True, slots=True)
class Person:
    first: str
    surname: str
    email: str
    phone: str
    street: str
    city: str
    postcode: str
    born: str

    @property
    def name(self) -> str:
        return f"{self.first} {self.surname}"


def person(dice: Dice, first: str, surname: str) -> Person:
    host = dice.pick(("example.com", "example.net", "example.org"))
    return Person(
        first,
        surname,
        email=f"{first}.{surname}{dice.digits(3)}@{host}".lower(),
        phone=f"{dice.between(201, 989)}-555-01{dice.digits(2)}",
        street=f"{dice.between(2, 240)} {dice.pick(_STREETS)} {dice.pick(('Road', 'Lane'))}",
        city=dice.pick(_CITIES),
        postcode=dice.digits(5),
        born=(date(1955, 1, 1) + timedelta(days=dice.between(0, 16000))).isoformat(),
    )
