"""The options of a suite, as the command line gives them and a run stores them."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class SuiteOptions:
    """Plain JSON values. `cli.options` has the flag, and the help text, of each."""

    suite_seed: int = 0
    test_list: str | None = None
    tags: tuple[str, ...] = ()
    tb_agent: str | None = None
    tb_servers: str | None = None
    real_clock: bool = False
    search: str = "hybrid"
    # A run resumes only on equal options, and one stored without a field holds None for it.
    split: str | None = None
    retrieval: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "tags", tuple(self.tags))  # JSON gives a list back.
        # A stored run is graded again from whatever folder.
        for name in ("test_list", "tb_servers"):
            if getattr(self, name) not in (None, "all"):
                object.__setattr__(self, name, str(Path(getattr(self, name)).absolute()))
