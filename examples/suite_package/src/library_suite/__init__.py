"""A package that adds a suite: `doneness run library`, or `library:./cases.json` for your cases."""

import json
from pathlib import Path

import doneness

SEED = """
CREATE TABLE loans (id INTEGER PRIMARY KEY, title TEXT, renewals INTEGER);
INSERT INTO loans VALUES (71, 'Middlemarch', 0), (72, 'Kindred', 1);
"""
CASES = [{"loan": 71, "renewals": 1}, {"loan": 72, "renewals": 2}]


def renew_loan(db, loan_id: int) -> str:
    """Renew a loan once."""
    if not db.execute("UPDATE loans SET renewals = renewals + 1 WHERE id = ?", [loan_id]).rowcount:
        raise doneness.Refusal("There is no such loan.")
    return "Renewed."


def load(argument: str) -> doneness.Suite:
    """`argument` is what follows `library:`, or empty."""
    cases = json.loads(Path(argument).read_bytes()) if argument else CASES
    return doneness.define_suite(
        "library",
        policy="Renew a loan when its borrower asks.",
        world={"sql": SEED, "tools": [renew_loan]},
        tasks=[_task(**case) for case in cases],
    )


def _task(loan: int, renewals: int) -> dict:
    return {
        "id": f"renew-{loan}",
        "user": {"opens": f"Please renew loan {loan}."},
        "expect": {"changed": {"loans": [{"where": {"id": loan}, "set": {"renewals": renewals}}]}},
        "solution": [{"renew_loan": {"loan_id": loan}}, {"say": "It is renewed."}],
    }
