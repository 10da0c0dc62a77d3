"""Earlier tickets that leave the bank owing money, which the request does not mention."""

from decimal import Decimal

from doneness.domains.bank.population import Bank
from doneness.domains.kit import cents

_SMALL_TALK = (
    "Asked for a paper statement",
    "Question about interest",
    "Asked how cashback works",
    "Asked for a tax summary",
)


def arrears(bank: Bank) -> tuple[Decimal, list[Decimal]]:
    """Adds and reads finished tickets. Gives what is still owed, and the figures behind that."""
    c = bank.c
    interest, cashback = c.dice.money(21, 38, "0.01"), c.dice.money(11, 19, "0.01")
    part, too_much, none = c.dice.money(3, 9), c.dice.money(2, 8, "0.01"), cents(0)
    office, chat = f"{c.person().name}, back office:", f"{c.person().name}, chat desk:"
    owes = f"{office} we owe the customer ${interest} of interest that was never paid."
    also = f"{office} we also owe the customer ${cashback} of cashback."
    lower = f"{office} the interest that we owe was put ${too_much} too high."
    void = f"{office} the interest was right after all, so none of it is owed."
    promise = f"{chat} told the customer that we owe them ${cashback} for the wait."
    answered = f"{chat} answered in the chat."
    figures, paid, notes = c.dice.pick(
        (
            ([interest, cashback], part, (owes, answered, also)),
            ([interest, -too_much], part, (owes, promise, lower)),
            ([interest, cashback, -too_much], none, (owes, also, lower)),
            ([interest, cashback, -too_much], part, (owes, lower, also)),
            ([cashback], none, (owes, also, void)),
            ([interest], interest, (answered, owes, promise)),
            ([], none, (owes, promise, void)),
            ([], none, (answered, "", answered)),
        )
    )
    subjects = c.dice.sample(_SMALL_TALK, len(notes))
    for subject, note, ago in zip(subjects, notes, (47, 33, 19), strict=True):
        c.add_ticket(
            bank.customer, "fees", bank.id, subject, status="resolved", days_ago=ago, note=note
        )
    c.do.call("get_customer", customer_id=bank.customer["id"])
    c.read_tickets(bank.customer)
    if paid:
        account_id = c.dice.pick((bank.id, bank.other_pot["id"]))
        bank.entry("credits", "CRD", paid, 11, reason="correction", account_id=account_id)
        c.do.call("get_statement", account_id=account_id)
    return sum(figures, none) - paid, [abs(figure) for figure in (*figures, paid) if figure]
