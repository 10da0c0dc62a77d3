from .rules import Asked as Asked, read as read
from .words import facts_named as facts_named, holds as holds, plain as plain
