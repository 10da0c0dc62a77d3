"""The settings `world.files` and `world.redis`."""

from typing import Self

from pydantic import Field, model_validator

from doneness.worlds.config_fields import Names, WorldSection


class FilesConfig(WorldSection):
    """A folder of which each attempt gets its own copy, at {files}. Each file is a row."""

    seed: str | None = Field(
        None, description="The folder to copy. Never written. Without it, the copy starts empty."
    )
    exclude: Names = Field([], description="Paths in the folder that are not read. * is a glob.")
    table: str = Field("files", min_length=1, description="What tasks call its table.")


class RedisConfig(WorldSection):
    """A Redis server that is started for each attempt, at {redis}. Each key is a row."""

    seed: Names = Field(
        [],
        description="Files with one command a line, as redis-cli reads them, applied in this "
        "order. The first may be a .rdb snapshot.",
    )
    exclude: Names = Field([], description="Keys that are not read, such as caches. * is a glob.")
    table: str = Field("redis", min_length=1, description="What tasks call its table.")
    program: str = Field("redis-server", description="The server to start, such as valkey-server.")

    @model_validator(mode="after")
    def _snapshot_first(self) -> Self:
        if any(name.endswith(".rdb") for name in self.seed[1:]):
            raise ValueError("only the first seed may be a .rdb snapshot")
        return self
