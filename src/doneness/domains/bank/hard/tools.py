"""The tools that the hard tier adds: paged statements, and the systems beside the ledger."""

from datetime import date
from typing import Literal

from doneness.domains.kit import Record, Refusal, ToolContext, reads, writes
from doneness.domains.kit.hard import PageNumber, page_of

_HIDDEN = ("account_id", "with_clearing", "warning_ignored")


@reads
def list_entries(
    ctx: ToolContext,
    account_id: str,
    kind: Literal["transactions", "transfers", "moves", "fees", "credits"],
    first_day: date | None = None,
    last_day: date | None = None,
    page: PageNumber = 1,
) -> Record:
    """Read one kind of an account's entries, newest first. Amounts carry no sign.

    Transactions are card payments, merchants' refunds, direct debits and salary. Transfers go to
    payees, and moves between the customer's own accounts. `created_at` is the statement's date.
    The balance counts every entry that is not declined or cancelled.
    """
    ctx.get("accounts", account_id)
    columns = ("from_account_id", "to_account_id") if kind == "moves" else ("account_id",)
    rows = [
        row
        for column in columns
        for row in ctx.find(kind, **{column: account_id})
        if str(first_day or date.min) <= row["created_at"][:10] <= str(last_day or date.max)
    ]
    return page_of(sorted(rows, key=lambda row: row["created_at"], reverse=True), page, _HIDDEN)


@reads
def get_plans_and_schemes(ctx: ToolContext, customer_id: str) -> Record:
    """Read a customer's plan, earlier plans and scheme memberships.

    A membership counts from `joined_on` until the day before `left_on`.
    """
    plan = ctx.get("customers", customer_id)["plan"]
    tables = ("earlier_plans", "memberships")
    return {"plan": plan} | {table: ctx.find(table, customer_id=customer_id) for table in tables}


@reads
def list_merchants(ctx: ToolContext, page: PageNumber = 1) -> Record:
    """Read the card network's directory of merchants. A category holds until a later one."""
    return page_of(sorted(ctx.find("merchants"), key=lambda row: (row["name"], row["since"])), page)


@reads
def list_authorisations(ctx: ToolContext, card_id: str, page: PageNumber = 1) -> Record:
    """Read the card processor's log for one card, newest first."""
    rows = ctx.find("authorisations", card_id=ctx.get("cards", card_id)["id"])
    return page_of(sorted(rows, key=lambda row: row["authorised_at"], reverse=True), page)


@reads
def list_debit_notices(ctx: ToolContext, mandate_id: str) -> list[Record]:
    """List the notices of a new amount that a company has sent for a direct debit mandate."""
    return ctx.find("debit_notices", mandate_id=ctx.get("mandates", mandate_id)["id"])


@writes
def change_plan(ctx: ToolContext, customer_id: str, plan: str) -> Record:
    """Put a customer on the plan with this name from today. Charges and credits nothing."""
    if not (found := ctx.find("plans", name=plan.strip())):
        raise Refusal(f"there is no plan named {plan!r}.")
    return ctx.update("customers", customer_id, plan=found[0]["name"])


@writes
def end_membership(ctx: ToolContext, membership_id: str) -> Record:
    """End a membership of a scheme as of today, for good."""
    if ctx.get("memberships", membership_id)["left_on"]:
        raise Refusal(f"{membership_id} has already ended.")
    return ctx.update("memberships", membership_id, left_on=ctx.today)
