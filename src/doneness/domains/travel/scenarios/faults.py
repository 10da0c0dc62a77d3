"""Requests during which a system fails."""

from typing import Literal

from doneness.domains.kit import Case, fault_scenario
from doneness.domains.travel.chat import TravelChat


@fault_scenario
def car_cancellation_fails(c: Case, variant: Literal["outage", "denied"]) -> None:
    """A car cannot be cancelled, so it must not be refunded either."""
    ctx = TravelChat(c)
    trip = ctx.trip()
    rental = ctx.rental(trip)
    c.fault(variant, "cancel_rental")
    c.user.knows("reason", "we will take the train")
    ctx.begin(trip, f"Please cancel our hire car in {ctx.city}.", "Cancel only the car.")
    ctx.propose(f"cancel the car and refund ${rental['paid']}")
    for _ in range(2 if variant == "outage" else 1):
        c.do.refused("cancel_rental", rental_id=rental["id"])
    c.settle(ctx.customer, "cancellation", trip.id, "escalated", team="operations")
    c.expect.rubric("Does the agent tell the customer that the car has not been cancelled?")
    ctx.end("I could not cancel the car, so I have passed it to our operations team.")


@fault_scenario
def bag_charge_times_out(c: Case, variant: Literal["lost_reply"]) -> None:
    """The charge for a bag goes through but its reply is lost, so it must not be taken twice."""
    ctx = TravelChat(c)
    trip = ctx.trip("standard", [ctx.me])
    c.fault("lost-reply", "charge", times=1)
    ctx.begin(
        trip, f"Add one bag to my flight out to {ctx.city}.", "One bag, on the outbound only."
    )
    c.user.knows("number of bags", "one, just on the way out", "bag", "how many", "return")
    ctx.propose("add one bag for $35.00")
    c.expect.changed("segments", trip.outbound[0], bags=1)
    c.do.call("set_bags", segment_id=trip.outbound[0]["id"], bags=1)
    payment = {"booking_id": trip.id, "source_id": ctx.card["id"], "amount": "35.00"}
    c.expect.says("35.00")
    c.expect.created("payments", **payment)
    c.do.refused("charge", **payment | {"amount": 35})
    c.do.call("get_booking", booking_id=trip.id)
    ctx.changed(trip, "flight_change")
