"""Customer look-ups that several domains share. Retail and travel offer both tools as they are."""

from doneness.core.errors import Refusal
from doneness.domains.kit.tool_context import ToolContext, reads
from doneness.domains.kit.values import Record


@reads
def verify_customer(ctx: ToolContext, email: str, postcode: str) -> Record:
    """Check an email address and postcode against the accounts. Fails unless both match one."""
    if found := ctx.find("customers", email=email.strip(), postcode=postcode.strip()):
        return {"verified": True, "customer_id": found[0]["id"], "name": found[0]["name"]}
    raise Refusal("these details match no account.")


@reads
def find_customers(ctx: ToolContext, name_or_email: str) -> list[Record]:
    """Search the accounts by email address, or by all or part of a name."""
    return search(ctx, name_or_email)


def search(ctx: ToolContext, name_or_email: str) -> list[Record]:
    found = ctx.find("customers", email=name_or_email.strip())
    found = found or ctx.search("customers", "name", name_or_email)
    return [{name: row[name] for name in ("id", "name", "email")} for row in found]
