"""The bank tools that only read."""

from doneness.domains.bank.ledger import balance
from doneness.domains.kit import Record, Refusal, ToolContext, customers, reads


@reads
def verify_customer(ctx: ToolContext, email: str, date_of_birth: str) -> Record:
    """Check an email address and a date of birth (YYYY-MM-DD). Fails unless both match."""
    if found := ctx.find("customers", email=email.strip(), born=date_of_birth.strip()):
        return {"verified": True, "customer_id": found[0]["id"], "name": found[0]["name"]}
    raise Refusal("these details match no customer.")


@reads
def find_customers(ctx: ToolContext, name_or_email: str) -> list[Record]:
    """Search the customers by email address, or by all or part of a name."""
    return customers.search(ctx, name_or_email)


@reads
def get_customer(ctx: ToolContext, customer_id: str) -> Record:
    """Read a customer's profile, and their accounts with balances (negative if overdrawn)."""
    customer = ctx.get("customers", customer_id)
    accounts = [
        _shown(account, "brought_forward") | {"balance": balance(ctx, account["id"])}
        for account in ctx.find("accounts", customer_id=customer_id)
    ]
    return customer | {"accounts": accounts}


@reads
def list_cards(ctx: ToolContext, account_id: str) -> list[Record]:
    """List an account's cards, each with its replacement orders and blocked merchants."""
    return [
        card | {t: ctx.find(t, card_id=card["id"]) for t in ("card_orders", "merchant_blocks")}
        for card in _of_account(ctx, "cards", account_id)
    ]


@reads
def get_statement(ctx: ToolContext, account_id: str) -> Record:
    """Read all entries of one account, newest first, by kind. Amounts carry no sign."""
    tables = ("transactions", "transfers", "fees", "credits")
    parts = {table: _of_account(ctx, table, account_id) for table in tables}
    parts["moves_out"] = ctx.find("moves", from_account_id=account_id)
    parts["moves_in"] = ctx.find("moves", to_account_id=account_id)
    for transfer in parts["transfers"]:
        transfer["recalled"] = bool(ctx.find("recalls", transfer_id=transfer["id"]))
    return {
        name: [
            _shown(row, "account_id", "with_clearing")
            for row in sorted(rows, key=lambda row: row["created_at"], reverse=True)
        ]
        for name, rows in parts.items()
    }


@reads
def list_disputes(ctx: ToolContext, account_id: str) -> list[Record]:
    """List the disputes about an account's payments."""
    payments = _of_account(ctx, "transactions", account_id)
    return [row for paid in payments for row in ctx.find("disputes", transaction_id=paid["id"])]


@reads
def list_payees(ctx: ToolContext, customer_id: str) -> list[Record]:
    """List the people and firms that a customer can pay."""
    return ctx.find("payees", customer_id=ctx.get("customers", customer_id)["id"])


@reads
def list_regular_payments(ctx: ToolContext, account_id: str) -> Record:
    """List an account's monthly standing orders and its direct debit mandates."""
    return {t: _of_account(ctx, t, account_id) for t in ("standing_orders", "mandates")}


@reads
def check_payee_name(ctx: ToolContext, name: str, account_number: str) -> Record:
    """Ask the other bank whether an account is in this name: match, close_match or no_match."""
    words = name.casefold().split()
    for row in ctx.find("registered_names", account_number=account_number.strip()):
        registered = row["name"].casefold().split()
        if words and words[-1] == registered[-1]:
            result = "match" if words == registered else "close_match"
            return {"result": result, "registered_name": row["name"]}
    return {"result": "no_match"}


def _of_account(ctx: ToolContext, table: str, account_id: str) -> list[Record]:
    return ctx.find(table, account_id=ctx.get("accounts", account_id)["id"])


def _shown(row: Record, *hidden: str) -> Record:
    return {name: v for name, v in row.items() if v is not None and name not in hidden}
