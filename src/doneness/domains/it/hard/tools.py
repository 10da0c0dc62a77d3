"""The tools that the hard tier adds: paged lists, and the systems beside the directory."""

from typing import Literal, TypeAlias

from doneness.domains.it.actions import Department
from doneness.domains.kit import Money, Record, Refusal, ToolContext, positive, reads, writes
from doneness.domains.kit.hard import PageNumber, page_of

Site: TypeAlias = Literal[
    "Lisbon", "Porto", "Madrid", "Warsaw", "Krakow", "Prague",
    "Toronto", "Halifax", "Oslo", "Malmo", "Dublin", "Leeds",
]  # fmt: skip


def _given(**filters: str | None) -> Record:
    return {name: value for name, value in filters.items() if value}


def _page(rows: list[Record], columns: str, page: int) -> Record:
    shown = ("id", *columns.split())
    return page_of([{name: row[name] for name in shown} for row in rows], page)


def _of(ctx: ToolContext, department: str, table: str, column: str = "employee_id") -> list[Record]:
    staff = {row["id"] for row in ctx.find("employees", department=department)}
    return [row for row in ctx.find(table) if row[column] in staff]


@reads
def search_directory(
    ctx: ToolContext,
    name_or_email: str = "",
    department: Department | None = None,
    site: Site | None = None,
    manager_id: str | None = None,
    page: PageNumber = 1,
) -> Record:
    """List the employees, former staff included, who meet all the filters that are given."""
    rows = ctx.find("employees", **_given(department=department, site=site, manager_id=manager_id))
    for word in name_or_email.casefold().split():
        rows = [row for row in rows if word in f"{row['name']} {row['email']}".casefold()]
    return _page(rows, "name email department site programme contractor status account", page)


@reads
def list_department_licences(
    ctx: ToolContext, department: Department, page: PageNumber = 1
) -> Record:
    """List the licences that a department's employees hold, former staff included."""
    names = {row["id"]: "{name} {edition}".format(**row) for row in ctx.find("software")}
    rows = [r | {"product": names[r["software_id"]]} for r in _of(ctx, department, "licences")]
    return _page(rows, "employee_id product last_used_on", page)


@reads
def list_members(ctx: ToolContext, group_id: str, page: PageNumber = 1) -> Record:
    """List a group's own memberships, without those of the groups nested in it."""
    rows = ctx.find("memberships", group_id=ctx.get("groups", group_id)["id"])
    return _page(rows, "employee_id granted_on last_used_on expires_on", page)


@reads
def list_assets(
    ctx: ToolContext,
    site: Site | None = None,
    department: Department | None = None,
    page: PageNumber = 1,
) -> Record:
    """Read the asset register: the devices of a site, or those that a department's people hold."""
    rows = _of(ctx, department, "devices", "holder_id") if department else ctx.find("devices")
    rows = [row for row in rows if site in (None, row["site"])]
    return _page(rows, "model serial status holder_id", page)


@reads
def list_store_room(ctx: ToolContext, site: Site, page: PageNumber = 1) -> Record:
    """List the laptops in a site's store room."""
    rows = ctx.find("devices", site=site, holder_id=None)
    return _page(rows, "model pool memory_gb price status", page)


@reads
def get_device(ctx: ToolContext, device_id: str) -> Record:
    """Read a device's whole entry in the asset register, with its repairs."""
    return ctx.get("devices", device_id) | {"repairs": ctx.find("repairs", device_id=device_id)}


@reads
def list_enrolments(ctx: ToolContext, site: Site, page: PageNumber = 1) -> Record:
    """Read the device manager: each enrolment's latest check-in, and who was signed in then."""
    return _page(ctx.find("enrolments", site=site), "serial signed_in checked_in_on", page)


@reads
def list_hr_roster(ctx: ToolContext, site: Site, page: PageNumber = 1) -> Record:
    """Read HR's roster of a site's engagements. One without a last day is open-ended."""
    rows = ctx.find("engagements", site=site)
    return _page(rows, "email department employer first_day last_day", page)


@reads
def list_ledger(
    ctx: ToolContext,
    department: Department,
    kind: Literal["charges", "credits"],
    page: PageNumber = 1,
) -> Record:
    """List a department's charges or credits, newest first."""
    rows = sorted(ctx.find(kind, department=department), key=lambda row: row["created_at"])
    return _page(rows[::-1], "reference amount created_at", page)


@reads
def list_equipment_requests(
    ctx: ToolContext, department: Department, page: PageNumber = 1
) -> Record:
    """List the requests for equipment of a department's employees, former staff included."""
    rows = _of(ctx, department, "equipment_requests")
    return _page(rows, "employee_id item supplier price points status decided_on", page)


@writes
def approve_equipment_request(ctx: ToolContext, request_id: str) -> Record:
    """Approve a pending request for equipment. Cannot be undone. Charges no department."""
    if (status := ctx.get("equipment_requests", request_id)["status"]) != "pending":
        raise Refusal(f"this request is {status}.")
    return ctx.update("equipment_requests", request_id, status="approved", decided_on=ctx.today)


@writes
def credit_department(
    ctx: ToolContext, department: Department, reference: str, amount: Money
) -> Record:
    """Credit a department. Cannot be undone. `reference` is the id of a record."""
    if not ctx.exists(reference):
        raise Refusal(f"no record has the id {reference!r}.")
    values = {"department": department, "reference": reference, "amount": positive(amount)}
    return ctx.insert("credits", "CRD", **values)


@writes
def set_manager(ctx: ToolContext, employee_id: str, manager_id: str) -> Record:
    """Give an employee another manager."""
    ctx.update("employees", employee_id, manager_id=ctx.get("employees", manager_id)["id"])
    return {"id": employee_id, "manager_id": manager_id}


@writes
def set_holder(ctx: ToolContext, device_id: str, holder_id: str) -> Record:
    """Correct who holds a device that is in use."""
    if (status := ctx.get("devices", device_id)["status"]) != "in_use":
        raise Refusal(f"this device is {status}.")
    return ctx.update("devices", device_id, holder_id=ctx.get("employees", holder_id)["id"])


@writes
def move_employee(ctx: ToolContext, employee_id: str, site: Site) -> Record:
    """Move an employee to another site from today, and log the move. Moves no money."""
    if ctx.get("employees", employee_id)["site"] == site:
        raise Refusal(f"this employee already works in {site}.")
    ctx.update("employees", employee_id, site=site)
    return ctx.insert("site_moves", "MOV", employee_id=employee_id, site=site)
