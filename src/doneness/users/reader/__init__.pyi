from .message import read_message as read_message
from .names import facts_named as facts_named, holds as holds
