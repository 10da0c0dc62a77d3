"""Everyday names for the same fact."""


def _group(names: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in names.split(","))


NUMBER_WORDS = ("number", "id", "reference", "ref", "no", "code", "identifier")
"""Any of these makes the same name of a record: "order number" is "order ID"."""

SAME_RECORD = (
    _group("booking, reservation, confirmation, trip"),
    _group("user, customer, account, member, membership, client"),
    _group("order, purchase"),
    _group("employee, staff, badge"),
    _group("ticket, case, incident"),
)

SYNONYMS = (
    _group("email, email address, mail address, e mail"),
    _group("zip code, zip, zipcode, postcode, post code, postal code"),
    _group("date of birth, dob, birth date, birthdate, birthday, born"),
    _group("""
        phone number, phone, telephone, telephone number, mobile, mobile number, cell number,
        contact number, cell phone number, mobile phone number
    """),
    _group("""
        name, full name, first name, last name, surname, family name, given name,
        who am i speaking, who i am speaking
    """),
    _group("user id, username, user name, login"),
    _group("booking number, pnr, record locator, booking reference number"),
    _group("""
        payment method, method of payment, form of payment, payment option, payment details,
        payment information, refund method, which card, which credit card, which gift card,
        like to pay, want to pay, how will you pay
    """),
    _group("reason, why"),
    _group("address, shipping address, delivery address, street address, home address"),
)

OTHER_THINGS = _group("""
    maiden name, product name, item name, company name, merchant name, app name, file name,
    device name, passenger name, name of, ip address, web address, mac address, confirmation email,
    mobile data, mobile app, phone settings, phone model, verification code, security code
""")
"""Hold the name of a common fact, and mean something else."""

GENERIC_NOUNS = frozenset({*NUMBER_WORDS, "date", "detail", "type", "method", "concerned", "day"})
"""Too vague to stand for the name that they end."""
