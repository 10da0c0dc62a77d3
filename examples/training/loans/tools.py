from doneness import Refusal


def renew(db, loan: int) -> str:
    """Renew a loan."""
    return _set(db, loan, "renewed")


def close(db, loan: int) -> str:
    """Close a loan."""
    return _set(db, loan, "closed")


def _set(db, loan, status):
    if not db.execute("UPDATE loans SET status = ? WHERE id = ?", [status, loan]).rowcount:
        raise Refusal("There is no such loan.")
    return status
