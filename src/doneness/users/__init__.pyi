from .model.user import ModelUser as ModelUser
from .scripted.user import ScriptedUser as ScriptedUser
