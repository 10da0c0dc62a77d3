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
    _group("""
        email, email address, mail address, e mail, which inbox,
        email adresse, adresse email, correo
    """),
    _group("""
        zip code, zip, zipcode, postcode, post code, postal code, postleitzahl,
        plz, code postal, código postal
    """),
    _group("""
        date of birth, dob, birth date, birthdate, birthday, born,
        geburtsdatum, date de naissance, fecha de nacimiento
    """),
    _group("""
        phone number, phone, telephone, telephone number, mobile, mobile number, cell number,
        contact number, cell phone number, mobile phone number, or phone, and phone, phone or,
        best number, callback number, what number, which number, what mobile, number to reach,
        number new phone, number new cell phone
    """),
    _group("""
        name, full name, first name, last name, surname, family name, given name,
        who am i speaking, who i am speaking
    """),
    _group("user id, username, user name, login, login id, log in as"),
    _group("booking number, pnr, record locator, booking reference number"),
    _group("""
        payment method, method of payment, form of payment, payment option, payment details,
        payment information, refund method, which card, which credit card, which gift card,
        which account or card, what account or card, what card, which saved card,
               payment id, credit card or gift card,
        like to pay, want to pay, how will you pay, how you are paying, how are you paying
    """),
    _group("""
        reason, why, how come, what is prompting, what prompted, what is behind, justification,
        grund, raison, motif, motivo
    """),
    _group("order number, bestellnummer, numéro de commande, número de pedido"),
    _group("booking number, buchungsnummer, numéro de réservation, número de reserva"),
    _group("user id, kundennummer, identifiant client, número de cliente"),
    _group("""
        address, shipping address, delivery address, street address, home address, street,
        where do you live, where to send, where to ship, where should we ship, where should we send,
        where should i ship, where should i send, where shall i send
    """),
)

OTHER_THINGS = _group("""
    maiden name, product name, item name, company name, merchant name, app name, file name,
    device name, passenger name, ip address, web address, mac address, confirmation email,
    cancellation email, verification code, security code
""")
"""Hold the name of a common fact, and mean something else."""

GENERIC_NOUNS = frozenset({*NUMBER_WORDS, "date", "detail", "type", "method", "concerned", "day"})
"""Too vague to stand for the name that they end."""

RECORDS = frozenset({"order", "booking", "reservation", "ticket", "policy", "claim", "invoice"})
"""Things that a user may have several of."""

DEVICES = frozenset({" phone ", " mobile ", " telephone "})
"""Name a fact that is called so, and otherwise a device."""
