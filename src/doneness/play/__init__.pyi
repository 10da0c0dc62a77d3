from .choices import Choices as Choices, Shown as Shown
from .prompt import converse as converse
from .steps import VERBS as VERBS, words_of as words_of
