"""Suites as environments: in this process, over OpenEnv and over MCP."""
