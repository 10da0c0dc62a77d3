"""The insurance tools that only read."""

from datetime import date

from doneness.domains.kit import Desk, Record, Refusal, reads


@reads
def verify_customer(desk: Desk, email: str, date_of_birth: date) -> Record:
    """Check an email address and date of birth. Gives the customer if both match."""
    if found := desk.find("customers", email=email.strip(), born=date_of_birth):
        return found[0]
    raise Refusal("no customer has that email address and date of birth.")


@reads
def find_customers(desk: Desk, name_or_email: str) -> list[Record]:
    """Search customers by name or email address. This verifies nobody."""
    found = desk.find("customers", email=name_or_email.strip())
    return [_without(c, "born") for c in found or desk.search("customers", "name", name_or_email)]


@reads
def get_customer(desk: Desk, customer_id: str) -> Record:
    """Read a customer with their cards and an outline of their policies."""
    customer = desk.get("customers", customer_id)
    cards = [_without(c, "bank_declines") for c in desk.find("cards", customer_id=customer_id)]
    policies = [
        {name: policy[name] for name in ("id", "status", "ends_on")}
        | {"vehicle": desk.get("vehicles", policy["vehicle_id"])}
        for policy in desk.find("policies", customer_id=customer_id)
    ]
    return customer | {"cards": cards, "policies": policies}


@reads
def get_policy(desk: Desk, policy_id: str) -> Record:
    """Read a policy as it stands today, with its vehicle, drivers, add-ons and renewal offer."""
    policy = desk.get("policies", policy_id)
    drivers = desk.find("drivers", policy_id=policy_id)
    for driver in drivers:
        licence = desk.get("licences", driver["licence_id"])
        driver |= {"name": licence["name"], "born": licence["born"]}
    return policy | {
        "vehicle": desk.get("vehicles", policy["vehicle_id"]),
        "drivers": drivers,
        "add_ons": desk.find("add_ons", policy_id=policy_id),
        "renewals": desk.find("renewals", policy_id=policy_id),
    }


@reads
def get_policy_history(desk: Desk, policy_id: str) -> Record:
    """List a policy's mid-term changes, payments and refunds, in all terms."""
    desk.get("policies", policy_id)
    return {t: desk.find(t, policy_id=policy_id) for t in ("changes", "payments", "refunds")}


@reads
def find_vehicle(desk: Desk, registration: str) -> Record:
    """Look a vehicle up in the national register, with any finance agreements on it."""
    for vehicle in desk.find("vehicles", registration="".join(registration.split())):
        return vehicle | {"finance": desk.find("finance_agreements", vehicle_id=vehicle["id"])}
    raise Refusal(f"no vehicle has the registration {registration!r}.")


@reads
def check_licence(desk: Desk, licence_id: str) -> Record:
    """Read a driving licence by its number, such as LIC-12345, with its offences."""
    return desk.get("licences", licence_id)


@reads
def get_area(desk: Desk, postcode: str) -> Record:
    """Read the yearly loading of a postcode's area."""
    for area in desk.find("areas", postcode=postcode.strip()):
        return area
    raise Refusal(f"there is no postcode {postcode!r}.")


@reads
def list_claims(desk: Desk, policy_id: str) -> list[Record]:
    """List a policy's claims, in all terms."""
    return desk.find("claims", policy_id=desk.get("policies", policy_id)["id"])


@reads
def get_claim(desk: Desk, claim_id: str) -> Record:
    """Read a claim with its estimates, valuations, repairs, hire cars and payouts."""
    parts = ("assessments", "repairs", "hire_cars", "payouts")
    return desk.get("claims", claim_id) | {t: desk.find(t, claim_id=claim_id) for t in parts}


@reads
def list_documents(desk: Desk, reference: str) -> list[Record]:
    """List what is on file for a claim's or a policy's id: receipts, adverts, quotes, forms."""
    if not desk.exists(reference):
        raise Refusal(f"no record has the id {reference!r}.")
    return desk.find("documents", reference=reference)


@reads
def list_exchange_rates(desk: Desk, currency: str) -> list[Record]:
    """List the recent daily rates of a currency, such as EUR."""
    return sorted(desk.find("exchange_rates", currency=currency), key=lambda r: str(r["day"]))


@reads
def list_garages(desk: Desk) -> list[Record]:
    """List the garages near the customer. Whether one has room shows only on booking."""
    return [_without(garage, "has_room") for garage in desk.find("garages")]


def _without(row: Record, column: str) -> Record:
    return {name: value for name, value in row.items() if name != column}
