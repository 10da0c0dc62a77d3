"""Suites as environments: in this process, over OpenEnv and over MCP."""

from doneness.serve.environment import Environment
from doneness.serve.rollout import Rollout, Step

__all__ = ["Environment", "Rollout", "Step"]
