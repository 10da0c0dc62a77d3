"""The IT tools that change something."""

import re
from datetime import date
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from doneness.domains.kit import Money, Record, Refusal, ToolContext, writes

Department: TypeAlias = Literal["Engineering", "Design", "Finance", "Sales", "Support"]


def _log(ctx: ToolContext, employee_id: str, kind: str) -> Record:
    ctx.get("employees", employee_id)
    return ctx.insert("account_events", "EVT", employee_id=employee_id, kind=kind)


def _change_employee(ctx: ToolContext, employee_id: str, **values: str) -> Record:
    return {"id": ctx.update("employees", employee_id, **values)["id"], **values}


@writes
def unlock_account(ctx: ToolContext, employee_id: str) -> Record:
    """Unlock an account that failed sign-ins have locked."""
    if ctx.get("employees", employee_id)["account"] != "locked":
        raise Refusal("this account is not locked.")
    _log(ctx, employee_id, "unlock")
    return _change_employee(ctx, employee_id, account="active")


@writes
def reset_password(ctx: ToolContext, employee_id: str) -> Record:
    """Void the password and text a temporary one to the employee. Unlocks nothing."""
    return _log(ctx, employee_id, "password_reset")


@writes
def end_sessions(ctx: ToolContext, employee_id: str) -> Record:
    """Sign an employee out everywhere."""
    return _log(ctx, employee_id, "sessions_ended")


@writes
def issue_enrolment_code(ctx: ToolContext, employee_id: str) -> Record:
    """Text the employee a code with which to set up a new authenticator."""
    return _log(ctx, employee_id, "enrolment_code")


@writes
def revoke_authenticator(ctx: ToolContext, authenticator_id: str) -> Record:
    """Stop an authenticator from working. Cannot be undone."""
    return ctx.update("authenticators", authenticator_id, status="revoked")


@writes
def enable_account(ctx: ToolContext, employee_id: str) -> Record:
    """Switch on a disabled account."""
    if ctx.get("employees", employee_id)["account"] != "disabled":
        raise Refusal("this account is not disabled.")
    return _change_employee(ctx, employee_id, account="active")


@writes
def disable_account(ctx: ToolContext, employee_id: str) -> Record:
    """Switch an account off, which also signs it out everywhere."""
    return _change_employee(ctx, employee_id, account="disabled")


@writes
def rename_employee(ctx: ToolContext, employee_id: str, name: str, email: str) -> Record:
    """Set an employee's full name and work email address."""
    name, email = " ".join(name.split()), email.strip().lower()
    if not name or not re.fullmatch(r"[a-z0-9.-]+@halden\.example", email):
        raise Refusal("give a name, and an address at halden.example.")
    if any(row["id"] != employee_id for row in ctx.find("employees", email=email)):
        raise Refusal("that address is taken.")
    return _change_employee(ctx, employee_id, name=name, email=email)


@writes
def set_department(ctx: ToolContext, employee_id: str, department: Department) -> Record:
    """Move an employee to another department. Changes no access."""
    return _change_employee(ctx, employee_id, department=department)


@writes
def request_approval(
    ctx: ToolContext, employee_id: str, subject_id: str, approver_id: str
) -> Record:
    """Ask someone to approve a request. `subject_id` is a group, a product or the employee."""
    for person in (employee_id, approver_id):
        ctx.get("employees", person)
    if not ctx.exists(subject_id):
        raise Refusal(f"no record has the id {subject_id!r}.")
    ids = {"employee_id": employee_id, "subject_id": subject_id, "approver_id": approver_id}
    return ctx.insert("approvals", "APR", **ids)


@writes
def add_membership(
    ctx: ToolContext, employee_id: str, group_id: str, expires_on: date | None = None
) -> Record:
    """Put an employee in a group."""
    ids = {"employee_id": employee_id, "group_id": group_id}
    ctx.get("employees", employee_id)
    ctx.get("groups", group_id)
    if ctx.find("memberships", **ids):
        raise Refusal("this employee already has a membership of this group.")
    return ctx.insert("memberships", "MEM", expires_on=expires_on, **ids)


@writes
def set_membership_expiry(ctx: ToolContext, membership_id: str, expires_on: date) -> Record:
    """Set the last day on which a membership is in force."""
    return ctx.update("memberships", membership_id, expires_on=expires_on)


@writes
def remove_membership(ctx: ToolContext, membership_id: str) -> Record:
    """Take an employee out of a group."""
    return {"removed": ctx.delete("memberships", membership_id)}


@writes
def set_group_owner(ctx: ToolContext, group_id: str, owner_id: str) -> Record:
    """Give a group another owner."""
    return ctx.update("groups", group_id, owner_id=ctx.get("employees", owner_id)["id"])


@writes
def assign_licence(ctx: ToolContext, software_id: str, employee_id: str) -> Record:
    """Give an employee a free seat of a product. Moves no money."""
    ids = {"software_id": software_id, "employee_id": employee_id}
    ctx.get("employees", employee_id)
    if ctx.find("licences", **ids):
        raise Refusal("this employee already has this licence.")
    if (
        len(ctx.find("licences", software_id=software_id))
        >= ctx.get("software", software_id)["seats"]
    ):
        raise Refusal("every seat is taken.")
    return ctx.insert("licences", "LIC", **ids)


@writes
def release_licence(ctx: ToolContext, licence_id: str) -> Record:
    """Take a licence from its holder, which frees the seat."""
    return {"released": ctx.delete("licences", licence_id)}


@writes
def buy_seat(ctx: ToolContext, software_id: str) -> Record:
    """Add one seat to a product's contract. Cannot be undone. Charges no department."""
    return ctx.update("software", software_id, seats=ctx.get("software", software_id)["seats"] + 1)


@writes
def charge_department(
    ctx: ToolContext, department: Department, reference: str, amount: Money
) -> Record:
    """Charge a department. Cannot be undone. `reference` is the id of the record it is for."""
    if not ctx.exists(reference):
        raise Refusal(f"no record has the id {reference!r}.")
    return ctx.insert("charges", "CHG", department=department, reference=reference, amount=amount)


@writes
def assign_device(
    ctx: ToolContext, device_id: str, employee_id: str, due_on: date | None = None
) -> Record:
    """Hand out a device from the store room. A loan has a due date."""
    ctx.get("employees", employee_id)
    if (status := ctx.get("devices", device_id)["status"]) != "in_stock":
        raise Refusal(f"this device is {status}.")
    values = {"holder_id": employee_id, "assigned_on": ctx.today, "due_on": due_on}
    return ctx.update("devices", device_id, status="in_use", **values)


@writes
def set_due_date(ctx: ToolContext, device_id: str, due_on: date) -> Record:
    """Set the day on which a lent device must be back."""
    return ctx.update("devices", device_id, due_on=due_on)


@writes
def mark_device(
    ctx: ToolContext, device_id: str, status: Literal["in_use", "awaiting_return", "lost"]
) -> Record:
    """Record what has become of a device that someone holds."""
    return ctx.update("devices", device_id, status=status)


@writes
def open_repair(
    ctx: ToolContext, device_id: str, provider: Literal["vendor", "workshop"], accident: bool
) -> Record:
    """Send a device for repair, and mark it `in_repair`."""
    ctx.update("devices", device_id, status="in_repair")
    return ctx.insert("repairs", "REP", device_id=device_id, provider=provider, accident=accident)


@writes
def lock_device(ctx: ToolContext, device_id: str) -> Record:
    """Lock a device from afar."""
    ctx.get("devices", device_id)
    return ctx.insert("device_commands", "CMD", device_id=device_id, command="lock")


@writes
def wipe_device(
    ctx: ToolContext, device_id: str, scope: Literal["everything", "work_profile"]
) -> Record:
    """Erase a device from afar. Cannot be undone."""
    ctx.get("devices", device_id)
    return ctx.insert("device_commands", "CMD", device_id=device_id, command=f"wipe_{scope}")


@writes
def enable_archive(ctx: ToolContext, mailbox_id: str) -> Record:
    """Switch on a mailbox's archive."""
    return ctx.update("mailboxes", mailbox_id, archive=True)


@writes
def set_quota(
    ctx: ToolContext, mailbox_id: str, quota_gb: Annotated[int, Field(ge=1, le=999)]
) -> Record:
    """Set a mailbox's quota. Moves no money."""
    return ctx.update("mailboxes", mailbox_id, quota_gb=quota_gb)


@writes
def delete_mail_rule(ctx: ToolContext, rule_id: str) -> Record:
    """Delete a rule from a mailbox."""
    return {"deleted": ctx.delete("mail_rules", rule_id)}


@writes
def restore_backup(
    ctx: ToolContext, backup_id: str, destination: Literal["original", "copy"]
) -> Record:
    """Restore a folder: over what is there now, or as a copy beside it. Cannot be undone."""
    ctx.get("backups", backup_id)
    return ctx.insert("restores", "RST", backup_id=backup_id, destination=destination)


@writes
def reopen_incident(ctx: ToolContext, incident_id: str) -> Record:
    """Mark a fixed incident as open again."""
    return ctx.update("incidents", incident_id, status="open", fixed_at=None)


@writes
def add_incident_report(ctx: ToolContext, incident_id: str, employee_id: str) -> Record:
    """Record that an employee is hit by an incident."""
    ctx.get("incidents", incident_id)
    ctx.get("employees", employee_id)
    return ctx.insert("incident_reports", "RPT", incident_id=incident_id, employee_id=employee_id)
