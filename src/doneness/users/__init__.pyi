from .model.user import ModelUser as ModelUser
from .scripted import ScriptedUser as ScriptedUser
