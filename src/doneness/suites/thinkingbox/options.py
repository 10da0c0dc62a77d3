"""What a user can choose about a ThinkingBox dataset."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Options:
    test_list: str | None = None
    """A YAML list of test ids, or `all`. By default, the benchmark's list where there is one."""
    tags: tuple[str, ...] = ()
    """Keep the tests that carry every one of these."""
    agent: str | None = None
    """The name of a file in the dataset's `agent` folder. By default `think`, or the only one."""
    servers: str | None = None
    """The path of `servers.yaml`, where it is not beside the dataset."""
    real_clock: bool = False
    """Tools see the machine's date, not the one that the scenario states."""
    search: str = "hybrid"
    """`hybrid`, `keywords`, or the URL of a Typesense server."""
    direct: bool = True
    """False speaks MCP even to the servers whose tools can be called directly."""
