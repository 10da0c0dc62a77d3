"""Building blocks that the built-in domains share."""

from doneness.core.errors import Refusal
from doneness.core.target import ANY, Between
from doneness.domains.kit import customers
from doneness.domains.kit.case import Case
from doneness.domains.kit.chat import Chat
from doneness.domains.kit.dice import Dice
from doneness.domains.kit.domain import Domain, Scenario, fault_scenario, scenario
from doneness.domains.kit.expect import one_of
from doneness.domains.kit.people import Person
from doneness.domains.kit.tickets import Priority, Status
from doneness.domains.kit.tool_context import Money, Prose, ToolContext, positive, reads, writes
from doneness.domains.kit.values import Record, cents, plain

__all__ = [
    "ANY",
    "Between",
    "Case",
    "Chat",
    "Dice",
    "Domain",
    "Money",
    "Person",
    "Priority",
    "Prose",
    "Record",
    "Refusal",
    "Scenario",
    "Status",
    "ToolContext",
    "cents",
    "customers",
    "fault_scenario",
    "one_of",
    "plain",
    "positive",
    "reads",
    "scenario",
    "writes",
]
