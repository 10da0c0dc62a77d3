from .evaluation import ApproverStyle as ApproverStyle, GuardEvaluation as GuardEvaluation
from .journal import IN_DOUBT as IN_DOUBT, Journal as Journal, State as State
from .policy import Policy as Policy
from .proxy import Proxy as Proxy
from .transports import over_http as over_http, over_stdio as over_stdio, own_streams as own_streams
from .view import as_text as as_text
