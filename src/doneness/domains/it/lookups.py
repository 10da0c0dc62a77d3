"""The IT tools that only read."""

from typing import Literal, TypeAlias

from doneness.domains.kit import Record, Refusal, ToolContext, reads

Site: TypeAlias = Literal["Lisbon", "Warsaw", "Toronto"]


def _of(ctx: ToolContext, table: str, employee_id: str) -> list[Record]:
    ctx.get("employees", employee_id)
    rows = ctx.find(table, employee_id=employee_id)
    return [{name: value for name, value in row.items() if name != "employee_id"} for row in rows]


def _brief(employee: Record) -> Record:
    return {name: employee[name] for name in ("id", "name", "email", "department", "status")}


@reads
def verify_employee(ctx: ToolContext, email: str, badge_number: str) -> Record:
    """Check a work email address and badge number. Fails unless both match one employee."""
    if found := ctx.find("employees", email=email.strip(), badge=badge_number.strip()):
        return {"verified": True, "employee_id": found[0]["id"], "name": found[0]["name"]}
    raise Refusal("these details match no employee.")


@reads
def find_employees(ctx: ToolContext, name_or_email: str) -> list[Record]:
    """Search the directory, former staff included, by all or part of a name or email address."""
    column = "email" if "@" in name_or_email or "." in name_or_email else "name"
    return list(map(_brief, ctx.search("employees", column, name_or_email)))


@reads
def get_employee(ctx: ToolContext, employee_id: str) -> Record:
    """Read a directory entry: department, site, status, account, manager and delegate."""
    employee = ctx.get("employees", employee_id)
    del employee["badge"]
    return employee


@reads
def get_hr_file(ctx: ToolContext, employee_id: str) -> Record:
    """Read HR's records of an employee (start, end, name, department, course), and their trips."""
    return {table: _of(ctx, table, employee_id) for table in ("hr_records", "trips")}


@reads
def get_account(ctx: ToolContext, employee_id: str) -> Record:
    """Read an account's sign-ins, its unlocks, resets and codes, and its authenticators."""
    account = {t: _of(ctx, t, employee_id) for t in ("sign_ins", "account_events")}
    account["sign_ins"].sort(key=lambda row: row["at"])
    return account | {"authenticators": _of(ctx, "authenticators", employee_id)}


@reads
def list_access(ctx: ToolContext, employee_id: str) -> Record:
    """List an employee's memberships, licences and approvals, and the groups that they own."""
    memberships, licences = (_of(ctx, table, employee_id) for table in ("memberships", "licences"))
    for row in memberships:
        row["group"] = ctx.get("groups", row.pop("group_id"))
    for row in licences:
        row["product"] = "{name} {edition}".format(**ctx.get("software", row["software_id"]))
    return {
        "memberships": memberships,
        "licences": licences,
        "approvals": _of(ctx, "approvals", employee_id),
        "owns": ctx.find("groups", owner_id=employee_id),
    }


@reads
def find_groups(ctx: ToolContext, name: str = "") -> list[Record]:
    """Search the groups by all or part of a name. With no name, list them all."""
    return ctx.search("groups", "name", name) if name.strip() else ctx.find("groups")


@reads
def find_software(ctx: ToolContext, name: str = "") -> list[Record]:
    """Search the catalogue by a product's name, without the edition. With no name, list it all."""
    return ctx.search("software", "name", name) if name.strip() else ctx.find("software")


@reads
def list_licences(ctx: ToolContext, software_id: str) -> list[Record]:
    """List the licences that take up a product's seats."""
    ctx.get("software", software_id)
    return ctx.find("licences", software_id=software_id)


@reads
def list_devices(ctx: ToolContext, employee_id: str) -> list[Record]:
    """List the devices that an employee holds, with their repairs."""
    ctx.get("employees", employee_id)
    devices = ctx.find("devices", holder_id=employee_id)
    return [device | {"repairs": ctx.find("repairs", device_id=device["id"])} for device in devices]


@reads
def list_stock(ctx: ToolContext, site: Site) -> list[Record]:
    """List the laptops in a site's store room."""
    shown = ("id", "model", "pool", "memory_gb", "bought_on", "status")
    devices = ctx.find("devices", site=site, holder_id=None)
    return [{name: device[name] for name in shown} for device in devices]


@reads
def list_charges(ctx: ToolContext, reference: str) -> list[Record]:
    """List the charges made for one record."""
    return ctx.find("charges", reference=reference)


@reads
def get_mailbox(ctx: ToolContext, employee_id: str) -> Record:
    """Read an employee's mailbox: its size, its archive and its rules."""
    boxes = _of(ctx, "mailboxes", employee_id)
    if not boxes:
        raise Refusal("this employee's mailbox is not visible to the desk.")
    return boxes[0] | {"rules": _of(ctx, "mail_rules", employee_id)}


@reads
def find_folders(ctx: ToolContext, path: str) -> list[Record]:
    """Search the shared folders by all or part of a path."""
    return ctx.search("folders", "path", path)


@reads
def list_backups(ctx: ToolContext, folder_id: str) -> list[Record]:
    """List a folder's backups, oldest first."""
    ctx.get("folders", folder_id)
    return sorted(ctx.find("backups", folder_id=folder_id), key=lambda row: row["taken_at"])


@reads
def list_incidents(ctx: ToolContext) -> list[Record]:
    """List the recent incidents, with the employees who have reported each."""
    incidents = ctx.find("incidents")
    for incident in incidents:
        reports = ctx.find("incident_reports", incident_id=incident["id"])
        incident["reported_by"] = [report["employee_id"] for report in reports]
    return incidents
