"""Provider clients. The SDKs are imported when the first request is sent."""

from doneness.models.client import Model
from doneness.models.roles import Roles
from doneness.models.settings import ModelSettings, Prices, is_model
from doneness.models.wire import CUT_OFF

__all__ = ["CUT_OFF", "Model", "ModelSettings", "Prices", "Roles", "is_model"]
