"""Suites and tasks written as YAML files."""
