"""Provider clients. The SDKs are imported when the first request is sent."""

from doneness.models.client import Model, open_model
from doneness.models.roles import Roles
from doneness.models.settings import ModelSettings, Prices, is_model

__all__ = ["Model", "ModelSettings", "Prices", "Roles", "is_model", "open_model"]
