"""What every built-in domain is written with."""

from doneness.core.errors import Refusal
from doneness.core.target import ANY, Between
from doneness.domains.kit.case import Case
from doneness.domains.kit.desk import Desk, Money, Prose, reads, writes
from doneness.domains.kit.dice import Dice
from doneness.domains.kit.domain import Domain, Scenario, fault_scenario, scenario
from doneness.domains.kit.expect import one_of
from doneness.domains.kit.people import Person
from doneness.domains.kit.user import WHICH_ONE
from doneness.domains.kit.values import Record, cents

__all__ = [
    "ANY",
    "WHICH_ONE",
    "Between",
    "Case",
    "Desk",
    "Dice",
    "Domain",
    "Money",
    "Person",
    "Prose",
    "Record",
    "Refusal",
    "Scenario",
    "cents",
    "fault_scenario",
    "one_of",
    "reads",
    "scenario",
    "writes",
]
