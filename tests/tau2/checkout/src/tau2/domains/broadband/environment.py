from pydantic import BaseModel
from tau2.environment.environment import Environment, Toolkit, read


class Port(BaseModel):
    port_id: str
    enabled: bool


class Exchange(BaseModel):
    ports: list[Port]


class Router(BaseModel):
    signal: bool = True
    online: bool = True


class Home(BaseModel):
    router: Router = Router()


class Desk(Toolkit):
    reads, writes = ("send_engineer",), ("set_port",)

    def send_engineer(self):
        return "booked"

    def set_port(self, port_id, enabled):
        next(port for port in self.db.ports if port.port_id == port_id).enabled = enabled


class Hands(Toolkit):
    reads, writes = ("look_at_lamp",), ("restart_router",)

    def look_at_lamp(self):
        return "steady green" if self.db.router.online else "blinking amber"

    def restart_router(self):
        self.db.router.online = self.db.router.signal

    def is_online(self):
        return self.db.router.online


class Broadband(Environment):
    def sync_tools(self):
        router = self.user_tools.db.router
        router.signal = self.tools.db.ports[0].enabled
        router.online &= router.signal


def get_environment():
    db = Exchange.model_validate_json(read("broadband", "db.json"))
    return Broadband(read("broadband", "policy.md"), Desk(db), Hands(Home()))
