from .model.reader import ModelReader as ModelReader
from .model.user import ModelUser as ModelUser
from .rule_reader import RuleReader as RuleReader
from .scripted import ScriptedUser as ScriptedUser
