"""Starting records: a customer with two like cars on two policies, and a namesake."""

from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from doneness.domains.insurance.actions import ADD_ON_PRICES, AddOn
from doneness.domains.kit import Case, Person, Record, cents

MODELS = ("Arden Swift", "Calder Estate", "Morrow Five", "Pellam Tourer", "Veld Compact")
_GARAGES = ("Anvil Motors", "Bridge Bodyworks", "Copper Lane Autos", "Depot Panels", "Elm Garage")


class Book:
    """`policy` is the one that the task is about. It has `left` days to run."""

    def __init__(self, c: Case, *, premier: bool = False, left: int | None = None) -> None:
        self.c, self.me = c, c.person()
        self.left = left or c.dice.between(130, 230)
        self.model = c.dice.pick(MODELS)
        self.customer = self._customer(self.me)
        self.card, self.other_card = self._card(self.customer), self._card(self.customer)
        self.area = self.new_area(c.dice.money(90, 160, "5"))
        self.car = self.vehicle(c.dice.between(14, 22), year=2021)
        self.twin_car = self.vehicle(c.dice.between(9, 13), year=2018)
        self.policy = self._policy(self.customer, self.car, self.card, self.left)
        self.twin = self._policy(self.customer, self.twin_car, self.other_card, 300)
        self.policy["plan"], self.twin["plan"] = ("standard", "premier")[:: -1 if premier else 1]
        mine = c.add("licences", "LIC", name=self.me.name, born=self.me.born)
        self.holder = self.driver(mine, role="policyholder")
        twin_holder = self.driver(mine, role="policyholder", policy_id=self.twin["id"])
        twin_holder["first_day"] = self.twin["first_insured_on"]
        self.twin_claim = self.claim(
            70, policy_id=self.twin["id"], driver_id=twin_holder["id"], fault="ours"
        )
        c.add_ticket(
            self.customer,
            "claim",
            self.twin_claim["id"],
            f"Witness statement awaited for {self.twin_car['registration']}",
            status="waiting_on_third_party",
            days_ago=30,
        )
        self.stranger = c.person(first=self.me.first, surname=self.me.surname)
        namesake = self._customer(self.stranger)
        theirs = self._policy(namesake, self.vehicle(17), self._card(namesake), 90)
        theirs |= {"street": self.stranger.street, "postcode": self.new_area(70)["postcode"]}
        c.add_ticket(namesake, "policy_change", theirs["id"], "Asked about changing the car")

    @property
    def last_term(self) -> int:
        """How many days ago a day shortly before this term was."""
        return 365 - self.left + self.c.dice.between(4, 25)

    def pro_rata(self, yearly: Decimal | int, left: int | None = None) -> Decimal:
        return cents(Decimal(yearly) * (left or self.left) / 365)

    def years_ago(self, years: int, days: int = 0) -> str:
        """The date whose anniversary is `days` from now."""
        day = date.fromisoformat(self.c.day(days))
        return day.replace(year=day.year - years).isoformat()

    def new_area(self, loading: Decimal | int | None) -> Record:
        postcode = self.c.new_id("AREA")[-5:]
        amount = None if loading is None else cents(loading)
        return self.c.add("areas", "AREA", postcode=postcode, yearly_loading=amount)

    def vehicle(self, group: int, **values: Any) -> Record:
        letters = "".join(self.c.dice.sample("BCDFGHJKLMNPRTVWXZ", 3))
        usual = {"registration": letters + self.c.dice.digits(4), "model": self.model, "year": 2023}
        return self.c.add("vehicles", "VEH", rating_group=group, **usual | values)

    def licence(self, age: int, birthday_in: int = -100, **values: Any) -> Record:
        """A relative who turns, or turned, `age` in `birthday_in` days."""
        name = self.c.person(surname=self.me.surname).name
        born = self.years_ago(age, birthday_in)
        return self.c.add("licences", "LIC", name=name, born=born, **values)

    def driver(self, licence: Record, **values: Any) -> Record:
        usual = self._own(role="named", first_day=self.policy["first_insured_on"])
        return self.c.add("drivers", "DRV", licence_id=licence["id"], **usual | values)

    def visitor(self, licence: Record, days_ago: int, days: int, status: str = "ended") -> Record:
        dates = {"first_day": self.c.day(-days_ago), "last_day": self.c.day(days - days_ago - 1)}
        return self.driver(licence, role="temporary", status=status, **dates)

    def add_on(self, kind: AddOn, **values: Any) -> Record:
        """Bought when it was a little cheaper than today."""
        price = cents(ADD_ON_PRICES[kind] - self.c.dice.between(2, 6))
        usual = self._own(yearly_price=price, began_on=self.policy["first_insured_on"])
        return self.c.add("add_ons", "ADD", kind=kind, **usual | values)

    def past_change(self, days_ago: int, difference: Decimal | int, summary: str) -> None:
        values = self._own(yearly_difference=cents(difference), summary=summary)
        self.c.add("changes", "CHG", created_at=self.c.at(days=-days_ago), **values)

    def arrears(self, policy: Record | None = None) -> Record:
        policy = policy or self.policy
        values = {"policy_id": policy["id"], "card_id": policy["card_id"]}
        values["amount"] = self.c.dice.money(35, 80)
        return self.c.add(
            "payments", "PAY", status="unpaid", created_at=self.c.at(days=-19), **values
        )

    def offer(self) -> Record:
        base = self.c.dice.money(1100, 1900, "5")
        return self.c.add("renewals", "REN", **self._own(base_premium=base))

    def claim(self, days_ago: int, kind: str = "collision", **values: Any) -> Record:
        usual = self._own(kind=kind, incident_on=self.c.day(-days_ago))
        usual["excess"] = cents(90) if kind == "glass" else self.policy["voluntary_excess"] + 250
        usual["driver_id"] = self.holder["id"] if kind == "collision" else None
        return self.c.add("claims", "CLM", **usual | values)

    def past_claim(self, days_ago: int, kind: str = "collision", **values: Any) -> Record:
        return self.claim(days_ago, kind, **{"status": "settled", "fault": "ours"} | values)

    def assess(
        self, claim: Record, kind: str, amount: Decimal, days_ago: int, **details: Any
    ) -> None:
        values = {"amount": amount, "made_on": self.c.day(-days_ago), "details": details or None}
        self.c.add("assessments", "ASM", claim_id=claim["id"], kind=kind, **values)

    def document(self, about: Record, kind: str, days_ago: int, **details: Any) -> None:
        values = {"kind": kind, "received_on": self.c.day(-days_ago), "details": details}
        self.c.add("documents", "DOC", reference=about["id"], **values)

    def paid_out(self, claim: Record, reason: str, amount: Decimal | int, days_ago: int) -> None:
        values = {"payee_id": self.customer["id"], "reason": reason, "amount": cents(amount)}
        at = self.c.at(days=-days_ago)
        self.c.add("payouts", "OUT", claim_id=claim["id"], created_at=at, **values)

    def garages(self) -> list[Record]:
        """Nearest first. The first is not approved, and only the last two take electric cars."""
        return [
            self.c.add(
                "garages",
                "GAR",
                name=name,
                miles_away=3 * place + self.c.dice.between(1, 3),
                approved=place > 0,
                handles_electric=place > 2,
            )
            for place, name in enumerate(self.c.dice.sample(_GARAGES, 5))
        ]

    def repair(self, claim: Record, garage: Record, **values: Any) -> Record:
        pays = claim["excess"] + (0 if garage["approved"] else 200)
        ids = {"claim_id": claim["id"], "garage_id": garage["id"]}
        return self.c.add("repairs", "REP", customer_pays=pays, **ids, **values)

    def _own(self, **values: Any) -> Record:
        return {"policy_id": self.policy["id"], **values}

    def _customer(self, person: Person) -> Record:
        values = {"name": person.name, "email": person.email, "born": person.born}
        return self.c.add("customers", "CUS", **values)

    def _card(self, owner: Record) -> Record:
        return self.c.add("cards", "CARD", customer_id=owner["id"], last_four=self.c.dice.digits(4))

    def _policy(self, owner: Record, car: Record, card: Record, left: int) -> Record:
        c, start = self.c, left - 365
        first = c.now + timedelta(days=start)
        policy = c.add(
            "policies",
            "POL",
            customer_id=owner["id"],
            vehicle_id=car["id"],
            card_id=card["id"],
            first_insured_on=first.date().replace(year=first.year - 3).isoformat(),
            starts_on=c.day(start),
            ends_on=c.day(left - 1),
            documents_sent_on=c.day(start - 6),
            yearly_premium=c.dice.money(780, 1300),
            voluntary_excess=c.dice.money(100, 300, "50"),
            street=self.me.street,
            postcode=self.area["postcode"],
            yearly_miles=9500,
            odometer_at_start=c.dice.between(21000, 48000),
            no_claims_years=3,
        )
        paid = {"card_id": card["id"], "amount": policy["yearly_premium"]}
        c.add("payments", "PAY", policy_id=policy["id"], created_at=c.at(days=start), **paid)
        return policy
