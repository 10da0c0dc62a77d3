from .message import read_message as read_message
from .names import facts_named as facts_named, holds as holds
from .rules import Asked as Asked, read as read
from .words import plain as plain
