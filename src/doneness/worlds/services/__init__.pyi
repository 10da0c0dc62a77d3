from .catalog import Services as Services
from .config import (
    PlainName as PlainName,
    ServiceConfig as ServiceConfig,
    StubRoute as StubRoute,
    TaskServices as TaskServices,
)
from .proxy import recording_proxies as recording_proxies
from .session import ServiceSession as ServiceSession
from .stub import StubStore as StubStore
