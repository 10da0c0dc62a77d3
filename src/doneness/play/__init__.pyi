from .choices import Choices as Choices, Shown as Shown
from .prompt import converse as converse
from .session import send_steps as send_steps, start_session as start_session
from .steps import VERBS as VERBS, words_of as words_of
