"""Backends with their tools."""
