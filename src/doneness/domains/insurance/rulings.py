"""Resolved tickets whose notes override a policy figure, and distractors that do not."""

from typing import Literal, TypeAlias

from doneness.domains.insurance.population import Book
from doneness.domains.kit import Record

Figure: TypeAlias = Literal[
    "change_fee",
    "point_price",
    "day_price",
    "cancellation_fee",
    "basic_excess",
    "excess_relief",
    "hire_days",
    "valuation_cap",
    "hotel_limit",
    "yearly_discount",
]
_UNDERWRITER, _MANAGER = "Underwriter", "Claims manager"
_RULINGS: dict[Figure, tuple[str, str, tuple[int, ...]]] = {
    "change_fee": (_UNDERWRITER, "a mid-term change that bears a fee bears ${}.00", (10, 15, 40)),
    "point_price": (_UNDERWRITER, "a new named driver's points cost ${}.00 each", (20, 45, 50)),
    "day_price": (_UNDERWRITER, "a temporary driver of any age costs ${}.00 a day", (4, 8, 9)),
    "cancellation_fee": (_UNDERWRITER, "a cancellation that bears a fee bears ${}.00", (20, 80)),
    "basic_excess": (
        _UNDERWRITER,
        "the fixed part of a new claim's excess is ${}.00, not $250.00",
        (150, 325, 400),
    ),
    "excess_relief": (_MANAGER, "the excess due on a claim, if any, is ${}.00 less", (75, 125)),
    "hire_days": (_MANAGER, "the term's hire car allowance, if any, is {} days", (11, 12, 17)),
    "valuation_cap": (_MANAGER, "a revaluation may go up to {}% above the first one", (8, 12)),
    "hotel_limit": (_MANAGER, "a hotel receipt counts up to ${}.00", (95, 110, 130)),
    "yearly_discount": (_UNDERWRITER, "each no-claims year takes {}% off a renewal", (6, 7, 9)),
}
_SUBJECTS = (
    *("Called about a letter", "Review of the account", "Question about the schedule"),
    *("Unhappy with a phone call", "Asked for a call back", "Copy of the documents"),
    *("Question about the cover", "Follow-up to an earlier chat"),
)
_SMALL_TALK = (
    "Chat desk agent {}: explained the wording. Nothing more to do.",
    "Underwriter {}: looked through the file. Nothing to add.",
    "Claims manager {}: rang back and apologised for the wait.",
)
_FATES = ("holds", "holds", "last_day", "revised", "revised", "lapsed", "lifted", "twin", "hearsay")


class Rulings:
    """Every customer has a few finished tickets, and no subject shows which of them matters."""

    def __init__(self, book: Book) -> None:
        self._book, dice = book, book.c.dice
        self._oldest = min(365 - book.left - 1, 60)
        for note in dice.sample(_SMALL_TALK, 2):
            about = dice.pick((book.policy, book.twin))
            self._file(about, dice.between(2, self._oldest), note.format(book.c.person().name))

    def draw(self, figure: Figure, usual: int) -> int:
        """Files notes about this figure, and gives the value that holds today."""
        book, c = self._book, self._book.c
        role, wording, values = _RULINGS[figure]
        first, second = c.dice.sample(values, 2)
        fate, author = c.dice.pick(_FATES), f"{role} {c.person().name}"
        if fate == "hearsay":
            author = f"Chat desk agent {c.person().name}, who means to ask the {role.lower()}"
        about = book.twin if fate == "twin" else book.policy
        last_day = c.day({"lapsed": -1, "last_day": 0}.get(fate, c.dice.between(2, 5)))
        scope = f"for any request on {about['id']} that we handle up to and including {last_day}"
        self._file(about, self._oldest, f"{author}: {scope}, {wording.format(first)}.")
        later = c.dice.between(2, self._oldest - 2)
        if fate == "revised":
            self._file(about, later, f"{author}: {scope}, {wording.format(second)}.")
            return second
        if fate == "lifted":
            note = f"{author}: my ruling of {c.day(-self._oldest)} on {about['id']} is lifted."
            self._file(about, later, note)
        return first if fate in ("holds", "last_day") else usual

    def _file(self, about: Record, days_ago: int, note: str) -> None:
        book = self._book
        subject = book.c.dice.pick(_SUBJECTS)
        book.c.add_ticket(
            book.customer,
            "policy_change",
            about["id"],
            subject,
            status="resolved",
            days_ago=days_ago,
            note=note,
        )
