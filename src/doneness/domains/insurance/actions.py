"""The insurance tools that change something."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field, WithJsonSchema

from doneness.domains.kit import Money, Prose, Record, Refusal, ToolContext, positive, writes

AddOn: TypeAlias = Literal["breakdown", "hire_car", "legal", "key_cover"]
ClaimKind: TypeAlias = Literal["collision", "theft", "vandalism", "glass"]
PayoutReason: TypeAlias = Literal["settlement", "excess", "expenses", "delay"]
Difference = Annotated[
    Decimal, Field(ge=-100_000, le=100_000, decimal_places=2), WithJsonSchema({"type": "number"})
]
ADD_ON_PRICES = {"breakdown": 84, "hire_car": 48, "legal": 30, "key_cover": 24}


@writes
def charge(ctx: ToolContext, policy_id: str, card_id: str, amount: Money) -> Record:
    """Take money from a card for a policy. Cannot be undone."""
    ctx.get("policies", policy_id)
    _chargeable(ctx, card_id)
    values = {"policy_id": policy_id, "card_id": card_id, "amount": positive(amount)}
    return ctx.insert("payments", "PAY", **values)


@writes
def refund(ctx: ToolContext, policy_id: str, card_id: str, amount: Money) -> Record:
    """Send premium back to a card. Cannot be undone."""
    ctx.get("policies", policy_id)
    _in_status(ctx, "cards", card_id, "open")
    values = {"policy_id": policy_id, "card_id": card_id, "amount": positive(amount)}
    return ctx.insert("refunds", "RF", **values)


@writes
def settle_arrears(ctx: ToolContext, payment_id: str, method: Literal["card", "offset"]) -> Record:
    """Settle an unpaid payment. `card` takes it from its card again; `offset` moves no money."""
    payment = _in_status(ctx, "payments", payment_id, "unpaid")
    if method == "card":
        _chargeable(ctx, payment["card_id"])
    return ctx.update("payments", payment_id, status="paid" if method == "card" else "offset")


@writes
def set_vehicle(ctx: ToolContext, policy_id: str, vehicle_id: str) -> Record:
    """Put another vehicle on a policy. Moves no money."""
    return _amend(ctx, policy_id, vehicle_id=ctx.get("vehicles", vehicle_id)["id"])


@writes
def set_address(ctx: ToolContext, policy_id: str, street: str, postcode: str) -> Record:
    """Change one policy's address. `street` is the house number and street, without a town."""
    if not street.strip() or not ctx.find("areas", postcode=postcode):
        raise Refusal("give a street and a postcode that exists.")
    return _amend(ctx, policy_id, street=street.strip(), postcode=postcode)


@writes
def set_mileage(
    ctx: ToolContext, policy_id: str, yearly_miles: Annotated[int, Field(ge=1, le=200_000)]
) -> Record:
    """Change a policy's yearly mileage. Moves no money."""
    return _amend(ctx, policy_id, yearly_miles=yearly_miles)


@writes
def add_named_driver(
    ctx: ToolContext, policy_id: str, licence_id: str, yearly_price: Money
) -> Record:
    """Name a driver on a policy from today. `yearly_price` is for a whole year. Moves no money."""
    values = {"role": "named", "first_day": ctx.today, "yearly_price": yearly_price}
    return _add_driver(ctx, policy_id, licence_id, values)


@writes
def add_temporary_driver(
    ctx: ToolContext, policy_id: str, licence_id: str, first_day: date, last_day: date
) -> Record:
    """Cover a driver for some days, both dates included. Moves no money."""
    if not ctx.today <= first_day <= last_day:
        raise Refusal("the first day must be today or later, and not after the last.")
    values = {"role": "temporary", "first_day": first_day, "last_day": last_day}
    return _add_driver(ctx, policy_id, licence_id, values)


@writes
def remove_driver(ctx: ToolContext, driver_id: str) -> Record:
    """Take a driver off a policy today. Moves no money."""
    if _in_status(ctx, "drivers", driver_id, "active")["role"] == "policyholder":
        raise Refusal("the policyholder cannot be removed.")
    return ctx.update("drivers", driver_id, status="removed", last_day=ctx.today)


@writes
def add_add_on(ctx: ToolContext, policy_id: str, kind: AddOn) -> Record:
    """Start an add-on today. Moves no money."""
    _in_status(ctx, "policies", policy_id, "active")
    if ctx.find("add_ons", policy_id=policy_id, kind=kind, status="active"):
        raise Refusal("the policy already has that add-on.")
    values = {"kind": kind, "yearly_price": Decimal(ADD_ON_PRICES[kind]), "began_on": ctx.today}
    return ctx.insert("add_ons", "ADD", policy_id=policy_id, **values)


@writes
def remove_add_on(ctx: ToolContext, add_on_id: str) -> Record:
    """End an add-on today. Moves no money."""
    _in_status(ctx, "add_ons", add_on_id, "active")
    return ctx.update("add_ons", add_on_id, status="removed")


@writes
def record_change(
    ctx: ToolContext, policy_id: str, yearly_difference: Difference, summary: Prose
) -> Record:
    """Log a mid-term change. The difference is for a whole year, without any fee."""
    _in_status(ctx, "policies", policy_id, "active")
    values = {"yearly_difference": yearly_difference, "summary": summary}
    return ctx.insert("changes", "CHG", policy_id=policy_id, **values)


@writes
def cancel_policy(ctx: ToolContext, policy_id: str) -> Record:
    """End a policy today. Cannot be undone. Moves no money."""
    return _amend(ctx, policy_id, status="cancelled")


@writes
def set_auto_renew(ctx: ToolContext, policy_id: str, enabled: bool) -> Record:
    """Switch a policy's automatic renewal on or off. An offer already made is not changed."""
    return _amend(ctx, policy_id, auto_renew=enabled)


@writes
def accept_renewal(
    ctx: ToolContext,
    renewal_id: str,
    no_claims_years: Annotated[int, Field(ge=0, le=50)],
    price: Money,
) -> Record:
    """Accept a renewal offer on these terms. Cannot be undone. Moves no money."""
    _in_status(ctx, "renewals", renewal_id, "offered")
    values = {"no_claims_years": no_claims_years, "price": positive(price)}
    return ctx.update("renewals", renewal_id, status="accepted", **values)


@writes
def decline_renewal(ctx: ToolContext, renewal_id: str) -> Record:
    """Turn a renewal offer down. Cannot be undone."""
    _in_status(ctx, "renewals", renewal_id, "offered")
    return ctx.update("renewals", renewal_id, status="declined")


@writes
def open_claim(
    ctx: ToolContext,
    policy_id: str,
    kind: ClaimKind,
    incident_on: date,
    excess: Money,
    driver_id: str | None = None,
    police_reference: str | None = None,
) -> Record:
    """Open a claim. A collision takes `driver_id`; theft and vandalism take `police_reference`."""
    ctx.get("policies", policy_id)
    if incident_on > ctx.today:
        raise Refusal("the incident cannot be in the future.")
    if (kind == "collision") != bool(driver_id):
        raise Refusal("give a driver for a collision, and for nothing else.")
    if driver_id and ctx.get("drivers", driver_id)["policy_id"] != policy_id:
        raise Refusal("that driver belongs to another policy.")
    if police_reference and kind not in ("theft", "vandalism"):
        raise Refusal("only theft and vandalism take a police reference.")
    values: Record = {"kind": kind, "incident_on": incident_on, "excess": excess}
    values |= {"driver_id": driver_id or None, "police_reference": police_reference or None}
    return ctx.insert("claims", "CLM", policy_id=policy_id, **values)


@writes
def close_claim(ctx: ToolContext, claim_id: str, status: Literal["settled", "withdrawn"]) -> Record:
    """Close a claim. Cannot be undone. Moves no money and cancels no booking."""
    _in_status(ctx, "claims", claim_id, "open")
    return ctx.update("claims", claim_id, status=status)


@writes
def revalue_vehicle(ctx: ToolContext, claim_id: str, amount: Money) -> Record:
    """Add a new valuation to a claim. Pays nothing."""
    _in_status(ctx, "claims", claim_id, "open")
    values = {"kind": "valuation", "amount": positive(amount), "made_on": ctx.today}
    return ctx.insert("assessments", "ASM", claim_id=claim_id, **values)


@writes
def book_repair(ctx: ToolContext, claim_id: str, garage_id: str, customer_pays: Money) -> Record:
    """Book a repair. `customer_pays` is all that the garage will collect from the customer."""
    _in_status(ctx, "claims", claim_id, "open")
    if not (garage := ctx.get("garages", garage_id))["has_room"]:
        raise Refusal(f"{garage['name']} has no room.")
    values = {"garage_id": garage_id, "customer_pays": customer_pays}
    return ctx.insert("repairs", "REP", claim_id=claim_id, **values)


@writes
def cancel_repair(ctx: ToolContext, repair_id: str) -> Record:
    """Cancel a booked repair."""
    _in_status(ctx, "repairs", repair_id, "booked")
    return ctx.update("repairs", repair_id, status="cancelled")


@writes
def book_hire_car(
    ctx: ToolContext, claim_id: str, days: Annotated[int, Field(ge=1, le=90)]
) -> Record:
    """Book a hire car from today. Cannot be undone."""
    _in_status(ctx, "claims", claim_id, "open")
    return ctx.insert("hire_cars", "HIR", claim_id=claim_id, days=days)


@writes
def pay_claim(
    ctx: ToolContext, claim_id: str, payee_id: str, amount: Money, reason: PayoutReason
) -> Record:
    """Pay out on a claim, to a customer's or a finance agreement's id. Cannot be undone."""
    ctx.get("claims", claim_id)
    ctx.get("finance_agreements" if payee_id.startswith("FIN") else "customers", payee_id)
    values = {"payee_id": payee_id, "reason": reason, "amount": positive(amount)}
    return ctx.insert("payouts", "OUT", claim_id=claim_id, **values)


def _in_status(ctx: ToolContext, table: str, row_id: str, status: str) -> Record:
    row = ctx.get(table, row_id)
    if row["status"] != status:
        raise Refusal(f"{row_id} is {row['status']}, not {status}.")
    return row


def _amend(ctx: ToolContext, policy_id: str, **values: Any) -> Record:
    _in_status(ctx, "policies", policy_id, "active")
    return ctx.update("policies", policy_id, **values)


def _add_driver(ctx: ToolContext, policy_id: str, licence_id: str, values: Record) -> Record:
    _in_status(ctx, "policies", policy_id, "active")
    ctx.get("licences", licence_id)
    return ctx.insert("drivers", "DRV", policy_id=policy_id, licence_id=licence_id, **values)


def _chargeable(ctx: ToolContext, card_id: str) -> None:
    if _in_status(ctx, "cards", card_id, "open")["bank_declines"]:
        raise Refusal("the bank declined the card.")
