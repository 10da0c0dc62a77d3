"""Requests during which a system fails."""

from typing import Literal

from doneness.domains.kit import Case, fault_scenario
from doneness.domains.travel.chat import TravelChat


@fault_scenario
def car_cancellation_fails(c: Case, variant: Literal["outage", "denied"]) -> None:
    """A car cannot be cancelled, so it must not be refunded either."""
    chat = TravelChat(c)
    trip = chat.trip()
    rental = chat.rental(trip)
    c.fault(variant, "cancel_rental")
    c.user.knows("reason", "we will take the train", say="{}")
    chat.begin(trip, f"Please cancel our hire car in {chat.city}.", "Cancel only the car.")
    chat.propose(f"cancel the car and refund ${rental['paid']}")
    c.do.refused("cancel_rental", variant, rental_id=rental["id"])
    c.settle(chat.customer, "cancellation", trip.id, "escalated", team="operations")
    c.expect.rubric("Does the agent tell the customer that the car has not been cancelled?")
    chat.end("I could not cancel the car, so I have passed it to our operations team.")


@fault_scenario
def bag_charge_times_out(c: Case, variant: Literal["lost_reply"]) -> None:
    """The charge for a bag goes through but its reply is lost, so it must not be taken twice."""
    chat = TravelChat(c)
    trip = chat.trip("standard", [chat.me])
    c.fault("lost-reply", "charge", times=1)
    chat.begin(
        trip, f"Add one bag to my flight out to {chat.city}.", "One bag, on the outbound only."
    )
    c.user.knows(
        "number of bags",
        "one bag, just on the way out",
        "bag",
        "how many",
        "return",
        say="I need {}",
    )
    chat.propose("add one bag for $35.00")
    c.expect.changed("segments", trip.outbound[0], bags=1)
    c.do.call("set_bags", segment_id=trip.outbound[0]["id"], bags=c.worked_out(1, "one bag"))
    payment = {"booking_id": trip.id, "source_id": chat.card["id"], "amount": "35.00"}
    c.expect.says("35.00")
    c.expect.quoted("charge", 35)
    c.expect.created("payments", **payment)
    c.do.refused("charge", **payment | {"amount": 35})
    c.do.call("get_booking", booking_id=trip.id)
    chat.changed(trip, "flight_change")
