from pydantic import BaseModel
from tau2.environment.environment import Environment, Toolkit, read


class Bag(BaseModel):
    bag_id: str
    status: str
    extras: list[str] = []
    kilos: int = 0


class Laundry(BaseModel):
    bags: dict[str, Bag]


class Counter(Toolkit):
    reads, hidden = ("list_bags",), ("peek",)
    writes = ("cancel_bag", "add_extra", "weigh", "new_bag", "close_all")

    def list_bags(self):
        return list(self.db.bags.values())

    def peek(self, bag_id):
        self.db.bags[bag_id].extras.append("seen")
        return self.db.bags[bag_id].status

    def cancel_bag(self, bag_id):
        if self.db.bags[bag_id].status != "waiting":
            raise ValueError("it is in the machine")
        self.db.bags[bag_id].status = "cancelled"

    def add_extra(self, bag_id, extra):
        self.db.bags[bag_id].extras.append(extra)

    def weigh(self, bag_id, kilos):
        self.db.bags[bag_id].kilos = kilos

    def new_bag(self):
        key = f"B{len(self.db.bags) + 1}"
        self.db.bags[key] = Bag(bag_id=key, status="waiting")

    def close_all(self):
        for bag in self.db.bags.values():
            bag.status = "closed"


def get_environment():
    db = Laundry.model_validate_json(read("laundry", "db.json"))
    return Environment(read("laundry", "policy.md"), Counter(db))
