"""The bank tools that write. They check their input, never the policy."""

from decimal import Decimal
from typing import Literal, TypeAlias

from doneness.domains.bank.ledger import balance
from doneness.domains.kit import Money, Prose, Record, Refusal, ToolContext, writes

CardReason: TypeAlias = Literal["lost", "stolen", "damaged", "fraud"]
DisputeReason: TypeAlias = Literal["fraud", "not_received", "duplicate", "cash", "cancelled"]
CreditReason: TypeAlias = Literal[
    "provisional",
    "settlement",
    "direct_debit",
    "scam",
    "fee_refund",
    "goodwill",
    "plan",
    "correction",
]
FeeReason: TypeAlias = Literal["card", "delivery", "recall", "withdrawal", "early_exit"]


@writes
def freeze_card(ctx: ToolContext, card_id: str) -> Record:
    """Stop a card until it is unfrozen."""
    _in_status(ctx, "cards", card_id, "active")
    return ctx.update("cards", card_id, status="frozen")


@writes
def unfreeze_card(ctx: ToolContext, card_id: str) -> Record:
    """Make a frozen card work again."""
    _in_status(ctx, "cards", card_id, "frozen")
    return ctx.update("cards", card_id, status="active")


@writes
def cancel_card(ctx: ToolContext, card_id: str) -> Record:
    """Stop a card for good. Orders no replacement."""
    _in_status(ctx, "cards", card_id, "active", "frozen")
    return ctx.update("cards", card_id, status="cancelled")


@writes
def order_card(
    ctx: ToolContext, card_id: str, reason: CardReason, delivery: Literal["standard", "express"]
) -> Record:
    """Order a replacement for this card, to the address now on file. Charges no fee."""
    values = {"reason": reason, "delivery": delivery, "postcode": _postcode(ctx, card_id)}
    return ctx.insert("card_orders", "ORD", card_id=card_id, **values)


@writes
def redirect_card_order(ctx: ToolContext, order_id: str) -> Record:
    """Send a card that is still printing to the address now on file."""
    order = _in_status(ctx, "card_orders", order_id, "printing")
    return ctx.update("card_orders", order_id, postcode=_postcode(ctx, order["card_id"]))


@writes
def block_merchant(ctx: ToolContext, transaction_id: str) -> Record:
    """Block the merchant of this payment on the card that made it."""
    payment = _by_card(ctx, transaction_id)
    values = {"card_id": payment["card_id"], "merchant": payment["counterparty"]}
    if ctx.find("merchant_blocks", **values):
        raise Refusal("this merchant is already blocked on that card.")
    return ctx.insert("merchant_blocks", "BLK", **values)


@writes
def open_dispute(
    ctx: ToolContext, transaction_id: str, reason: DisputeReason, amount: Money
) -> Record:
    """Dispute a card payment or cash withdrawal. Cannot be undone. Credits nothing."""
    if _positive(amount) > Decimal(_by_card(ctx, transaction_id)["amount"]):
        raise Refusal("the amount is more than the payment.")
    values = {"transaction_id": transaction_id, "reason": reason, "amount": amount}
    return ctx.insert("disputes", "DSP", **values)


@writes
def issue_credit(
    ctx: ToolContext, account_id: str, amount: Money, reason: CreditReason, memo: Prose = ""
) -> Record:
    """Pay the bank's money into an account. Cannot be undone."""
    _in_status(ctx, "accounts", account_id, "open")
    values = {"amount": _positive(amount), "reason": reason, "memo": memo}
    return ctx.insert("credits", "CRD", account_id=account_id, **values)


@writes
def charge_fee(ctx: ToolContext, account_id: str, amount: Money, reason: FeeReason) -> Record:
    """Take a fee from an account. Cannot be undone."""
    _in_status(ctx, "accounts", account_id, "open")
    values = {"amount": _positive(amount), "reason": reason}
    return ctx.insert("fees", "FEE", account_id=account_id, **values)


@writes
def add_payee(ctx: ToolContext, customer_id: str, name: str, account_number: str) -> Record:
    """Save a new payee for a customer. Does not check the name."""
    ctx.get("customers", customer_id)
    if not (name.strip() and account_number.isdecimal() and len(account_number) == 8):
        raise Refusal("a payee needs a name, and an account number of 8 digits.")
    values = {"name": name.strip(), "account_number": account_number}
    return ctx.insert("payees", "PAY", customer_id=customer_id, **values)


@writes
def remove_payee(ctx: ToolContext, payee_id: str) -> Record:
    """Remove a payee for good. Its standing orders and queued transfers are not changed."""
    _in_status(ctx, "payees", payee_id, "active")
    return ctx.update("payees", payee_id, status="removed")


@writes
def send_transfer(ctx: ToolContext, account_id: str, payee_id: str, amount: Money) -> Record:
    """Pay a payee at once. Cannot be undone. Checks neither funds nor limits."""
    _in_status(ctx, "accounts", account_id, "open")
    _in_status(ctx, "payees", payee_id, "active")
    values = {"account_id": account_id, "payee_id": payee_id, "amount": _positive(amount)}
    return {"id": ctx.insert("transfers", "TRF", **values)["id"], "status": "sent", **values}


@writes
def cancel_transfer(ctx: ToolContext, transfer_id: str) -> Record:
    """Stop a queued transfer."""
    if _in_status(ctx, "transfers", transfer_id, "queued")["with_clearing"]:
        raise Refusal("too late: this transfer has just left the bank.")
    ctx.update("transfers", transfer_id, status="cancelled")
    return {"id": transfer_id, "status": "cancelled"}


@writes
def recall_transfer(ctx: ToolContext, transfer_id: str) -> Record:
    """Ask the other bank to return a transfer that has left. Charges no fee."""
    _in_status(ctx, "transfers", transfer_id, "sent", "queued")
    return ctx.insert("recalls", "RCL", transfer_id=transfer_id)


@writes
def move_money(ctx: ToolContext, from_account_id: str, to_account_id: str, amount: Money) -> Record:
    """Move money between two accounts of one customer. Charges no fee."""
    ends = {"from_account_id": from_account_id, "to_account_id": to_account_id}
    source, goal = (_in_status(ctx, "accounts", end, "open") for end in ends.values())
    if source == goal or source["customer_id"] != goal["customer_id"]:
        raise Refusal("these are not two accounts of one customer.")
    return ctx.insert("moves", "MOV", amount=_positive(amount), **ends)


@writes
def change_standing_order(
    ctx: ToolContext, order_id: str, amount: Money | None = None, payee_id: str | None = None
) -> Record:
    """Change a standing order's amount, its payee, or both."""
    _in_status(ctx, "standing_orders", order_id, "active", "paused")
    values: Record = {} if amount is None else {"amount": _positive(amount)}
    if payee_id is not None:
        values["payee_id"] = _in_status(ctx, "payees", payee_id, "active")["id"]
    return ctx.update("standing_orders", order_id, **values)


@writes
def cancel_standing_order(ctx: ToolContext, order_id: str) -> Record:
    """End a standing order for good."""
    _in_status(ctx, "standing_orders", order_id, "active", "paused")
    return ctx.update("standing_orders", order_id, status="cancelled")


@writes
def cancel_mandate(ctx: ToolContext, mandate_id: str) -> Record:
    """End a direct debit mandate for good. Refunds nothing."""
    _in_status(ctx, "mandates", mandate_id, "active")
    return ctx.update("mandates", mandate_id, status="cancelled", cancelled_on=ctx.today)


@writes
def set_overdraft_limit(ctx: ToolContext, account_id: str, limit: Money) -> Record:
    """Set how far an account may be overdrawn."""
    _in_status(ctx, "accounts", account_id, "open")
    ctx.update("accounts", account_id, overdraft_limit=limit)
    return {"id": account_id, "overdraft_limit": limit}


@writes
def end_premium(ctx: ToolContext, customer_id: str) -> Record:
    """Put a Premium customer on the Standard plan. Changes nothing else, and credits nothing."""
    if ctx.get("customers", customer_id)["plan"] != "premium":
        raise Refusal("this customer is not on Premium.")
    return ctx.update("customers", customer_id, plan="standard")


@writes
def change_address(
    ctx: ToolContext, customer_id: str, street: str, city: str, postcode: str
) -> Record:
    """Change a customer's address. `street` is the house number and street name."""
    values = {"street": street.strip(), "city": city.strip(), "postcode": postcode.strip()}
    if not all(values.values()):
        raise Refusal("an address needs a street, a city and a postcode.")
    return ctx.update("customers", customer_id, **values)


@writes
def close_account(ctx: ToolContext, account_id: str) -> Record:
    """Close one account for good. Its balance must be zero. Cancels nothing that runs on it."""
    _in_status(ctx, "accounts", account_id, "open")
    if balance(ctx, account_id):
        raise Refusal("the balance is not zero.")
    ctx.update("accounts", account_id, status="closed")
    return {"id": account_id, "status": "closed"}


def _in_status(ctx: ToolContext, table: str, row_id: str, *statuses: str) -> Record:
    row = ctx.get(table, row_id)
    if row["status"] not in statuses:
        raise Refusal(f"{row_id} is {row['status']}.")
    return row


def _positive(amount: Decimal) -> Decimal:
    if not amount:
        raise Refusal("the amount must be above zero.")
    return amount


def _by_card(ctx: ToolContext, transaction_id: str) -> Record:
    payment = ctx.get("transactions", transaction_id)
    if payment["kind"] not in ("card_payment", "cash"):
        raise Refusal(f"{transaction_id} is not a card payment or a cash withdrawal.")
    return payment


def _postcode(ctx: ToolContext, card_id: str) -> str:
    account = ctx.get("accounts", ctx.get("cards", card_id)["account_id"])
    return str(ctx.get("customers", account["customer_id"])["postcode"])
