"""The insurance tools that only read."""

from datetime import date

from doneness.domains.kit import Record, Refusal, ToolContext, reads


@reads
def verify_customer(ctx: ToolContext, email: str, date_of_birth: date) -> Record:
    """Check an email address and date of birth. Gives the customer if both match."""
    if found := ctx.find("customers", email=email.strip(), born=date_of_birth):
        return found[0]
    raise Refusal("no customer has that email address and date of birth.")


@reads
def find_customers(ctx: ToolContext, name_or_email: str) -> list[Record]:
    """Search customers by name or email address. This verifies nobody."""
    found = ctx.find("customers", email=name_or_email.strip())
    return [_without(c, "born") for c in found or ctx.search("customers", "name", name_or_email)]


@reads
def get_customer(ctx: ToolContext, customer_id: str) -> Record:
    """Read a customer with their cards and an outline of their policies."""
    customer = ctx.get("customers", customer_id)
    cards = [_without(c, "bank_declines") for c in ctx.find("cards", customer_id=customer_id)]
    policies = [
        {name: policy[name] for name in ("id", "status", "ends_on")}
        | {"vehicle": ctx.get("vehicles", policy["vehicle_id"])}
        for policy in ctx.find("policies", customer_id=customer_id)
    ]
    return customer | {"cards": cards, "policies": policies}


@reads
def get_policy(ctx: ToolContext, policy_id: str) -> Record:
    """Read a policy as it stands today, with its vehicle, drivers, add-ons and renewal offer."""
    policy = ctx.get("policies", policy_id)
    drivers = ctx.find("drivers", policy_id=policy_id)
    for driver in drivers:
        licence = ctx.get("licences", driver["licence_id"])
        driver |= {"name": licence["name"], "born": licence["born"]}
    return policy | {
        "vehicle": ctx.get("vehicles", policy["vehicle_id"]),
        "drivers": drivers,
        "add_ons": ctx.find("add_ons", policy_id=policy_id),
        "renewals": ctx.find("renewals", policy_id=policy_id),
    }


@reads
def get_policy_history(ctx: ToolContext, policy_id: str) -> Record:
    """List a policy's mid-term changes, payments and refunds, in all terms."""
    ctx.get("policies", policy_id)
    return {t: ctx.find(t, policy_id=policy_id) for t in ("changes", "payments", "refunds")}


@reads
def find_vehicle(ctx: ToolContext, registration: str) -> Record:
    """Look a vehicle up in the national register, with any finance agreements on it."""
    for vehicle in ctx.find("vehicles", registration="".join(registration.split())):
        return vehicle | {"finance": ctx.find("finance_agreements", vehicle_id=vehicle["id"])}
    raise Refusal(f"no vehicle has the registration {registration!r}.")


@reads
def check_licence(ctx: ToolContext, licence_id: str) -> Record:
    """Read a driving licence by its number, such as LIC-12345, with its offences."""
    return ctx.get("licences", licence_id)


@reads
def get_area(ctx: ToolContext, postcode: str) -> Record:
    """Read the yearly loading of a postcode's area."""
    for area in ctx.find("areas", postcode=postcode.strip()):
        return area
    raise Refusal(f"there is no postcode {postcode!r}.")


@reads
def list_claims(ctx: ToolContext, policy_id: str) -> list[Record]:
    """List a policy's claims, in all terms."""
    return ctx.find("claims", policy_id=ctx.get("policies", policy_id)["id"])


@reads
def get_claim(ctx: ToolContext, claim_id: str) -> Record:
    """Read a claim with its estimates, valuations, repairs, hire cars and payouts."""
    parts = ("assessments", "repairs", "hire_cars", "payouts")
    return ctx.get("claims", claim_id) | {t: ctx.find(t, claim_id=claim_id) for t in parts}


@reads
def list_documents(ctx: ToolContext, reference: str) -> list[Record]:
    """List what is on file for a claim's or a policy's id: receipts, adverts, quotes, forms."""
    if not ctx.exists(reference):
        raise Refusal(f"no record has the id {reference!r}.")
    return ctx.find("documents", reference=reference)


@reads
def list_exchange_rates(ctx: ToolContext, currency: str) -> list[Record]:
    """List the recent daily rates of a currency, such as EUR."""
    return sorted(ctx.find("exchange_rates", currency=currency), key=lambda r: str(r["day"]))


@reads
def list_garages(ctx: ToolContext) -> list[Record]:
    """List the garages near the customer. Whether one has room shows only on booking."""
    return [_without(garage, "has_room") for garage in ctx.find("garages")]


def _without(row: Record, column: str) -> Record:
    return {name: value for name, value in row.items() if name != column}
