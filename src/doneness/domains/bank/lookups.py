"""The bank tools that only read."""

from doneness.domains.bank.ledger import balance
from doneness.domains.kit import Desk, Record, Refusal, reads


@reads
def verify_customer(desk: Desk, email: str, date_of_birth: str) -> Record:
    """Check an email address and a date of birth (YYYY-MM-DD). Fails unless both match."""
    if found := desk.find("customers", email=email.strip(), born=date_of_birth.strip()):
        return {"verified": True, "customer_id": found[0]["id"], "name": found[0]["name"]}
    raise Refusal("these details match no customer.")


@reads
def find_customers(desk: Desk, name_or_email: str) -> list[Record]:
    """Search the customers by email address, or by all or part of a name."""
    found = desk.find("customers", email=name_or_email.strip())
    found = found or desk.search("customers", "name", name_or_email)
    return [{name: row[name] for name in ("id", "name", "email")} for row in found]


@reads
def get_customer(desk: Desk, customer_id: str) -> Record:
    """Read a customer's profile, and their accounts with balances (negative if overdrawn)."""
    customer = desk.get("customers", customer_id)
    accounts = [
        _shown(account, "brought_forward") | {"balance": balance(desk, account["id"])}
        for account in desk.find("accounts", customer_id=customer_id)
    ]
    return customer | {"accounts": accounts}


@reads
def list_cards(desk: Desk, account_id: str) -> list[Record]:
    """List an account's cards, each with its replacement orders and blocked merchants."""
    return [
        card | {t: desk.find(t, card_id=card["id"]) for t in ("card_orders", "merchant_blocks")}
        for card in _of_account(desk, "cards", account_id)
    ]


@reads
def get_statement(desk: Desk, account_id: str) -> Record:
    """Read all entries of one account, newest first, by kind. Amounts carry no sign."""
    tables = ("transactions", "transfers", "fees", "credits")
    parts = {table: _of_account(desk, table, account_id) for table in tables}
    parts["moves_out"] = desk.find("moves", from_account_id=account_id)
    parts["moves_in"] = desk.find("moves", to_account_id=account_id)
    for transfer in parts["transfers"]:
        transfer["recalled"] = bool(desk.find("recalls", transfer_id=transfer["id"]))
    return {
        name: [
            _shown(row, "account_id", "with_clearing")
            for row in sorted(rows, key=lambda row: row["created_at"], reverse=True)
        ]
        for name, rows in parts.items()
    }


@reads
def list_disputes(desk: Desk, account_id: str) -> list[Record]:
    """List the disputes about an account's payments."""
    payments = _of_account(desk, "transactions", account_id)
    return [row for paid in payments for row in desk.find("disputes", transaction_id=paid["id"])]


@reads
def list_payees(desk: Desk, customer_id: str) -> list[Record]:
    """List the people and firms that a customer can pay."""
    return desk.find("payees", customer_id=desk.get("customers", customer_id)["id"])


@reads
def list_regular_payments(desk: Desk, account_id: str) -> Record:
    """List an account's monthly standing orders and its direct debit mandates."""
    return {t: _of_account(desk, t, account_id) for t in ("standing_orders", "mandates")}


@reads
def check_payee_name(desk: Desk, name: str, account_number: str) -> Record:
    """Ask the other bank whether an account is in this name: match, close_match or no_match."""
    words = name.casefold().split()
    for row in desk.find("registered_names", account_number=account_number.strip()):
        registered = row["name"].casefold().split()
        if words and words[-1] == registered[-1]:
            result = "match" if words == registered else "close_match"
            return {"result": result, "registered_name": row["name"]}
    return {"result": "no_match"}


def _of_account(desk: Desk, table: str, account_id: str) -> list[Record]:
    return desk.find(table, account_id=desk.get("accounts", account_id)["id"])


def _shown(row: Record, *hidden: str) -> Record:
    return {name: v for name, v in row.items() if v is not None and name not in hidden}
