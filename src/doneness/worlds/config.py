"""The `world:` section of a suite file. Paths are relative to the suite's folder."""

from importlib import import_module
from pkgutil import resolve_name
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from doneness.core.errors import InputError
from doneness.core.names import unknown
from doneness.core.records import ColumnType
from doneness.system import services_in
from doneness.worlds.config_fields import Command, Names, Text, WorldSection, as_list
from doneness.worlds.services import PlainName, ServiceConfig
from doneness.worlds.stores import FilesConfig, RedisConfig


class EngineEntry(NamedTuple):
    title: str
    engine: str
    """The class, as module:name, that implements `stores.database.Engine`."""
    driver: str | None = None
    """The module that reaches its server, installed by the extra that has the setting's name."""


ENGINES = {
    "sqlite": EngineEntry("SQLite", "doneness.worlds.sqlite:SqliteEngine"),
    "postgres": EngineEntry("PostgreSQL", "doneness.worlds.postgres:PostgresEngine", "psycopg"),
    "mysql": EngineEntry("MySQL", "doneness.worlds.mysql:MysqlEngine", "pymysql"),
}
"""The database engines, by the field of `DatabaseConfig` that selects each."""


def engine_class(name: str, place: str) -> Any:
    entry = ENGINES[name]
    require_extra(name, entry.driver or "sqlite3", entry.title, place)
    return resolve_name(entry.engine)


def require_extra(extra: str, module: str, title: str, place: str) -> None:
    try:
        import_module(module)
    except ImportError:
        raise InputError(f"{title} needs: pip install 'doneness[{extra}]'", place) from None


class DatabaseConfig(WorldSection):
    """The database of which each attempt gets its own copy."""

    sqlite: str | None = Field(
        None, description="A SQLite database file, or a .sql script that makes one. Never written."
    )
    postgres: str | None = Field(
        None,
        repr=False,
        description="URL of a PostgreSQL server whose role may create databases, usually "
        "${A_VARIABLE}. The database in the URL is connected to and never written.",
    )
    mysql: str | None = Field(
        None,
        repr=False,
        description="URL of a MySQL or MariaDB server, with an administrator's account, usually "
        "${A_VARIABLE}.",
    )
    template: str | None = Field(
        None, description="An existing database on that server to copy. Never written."
    )
    seed: Names = Field(
        [],
        description="SQL scripts, and CSV files named after their tables, applied in this order.",
    )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(getattr(self, name) is not None for name in ENGINES) != 1:
            raise ValueError(f"give either {' or '.join(ENGINES)}")
        if not self.has_server and self.template is not None:
            raise ValueError("template goes with postgres or mysql; sqlite names its own file")
        if self.has_server and self.template is None and not self.seed:
            raise ValueError(
                f"{self.engine} needs a seed script or a template database to start from"
            )
        return self

    @property
    def engine(self) -> str:
        return next(name for name in ENGINES if getattr(self, name) is not None)

    @property
    def has_server(self) -> bool:
        return ENGINES[self.engine].driver is not None


class ServerConfig(WorldSection):
    """An MCP server.

    Its texts may hold ${VARIABLE}, ${VARIABLE:-default} and the placeholders {python}, {folder},
    {scratch}, {database}, {database_name}, {backend}, {port}, {now}, {smtp_port}, {webhook_url},
    {files} and {redis}, among others.
    """

    command: Command = Field(
        [], description="Program and arguments. Started for each attempt, in the suite's folder."
    )
    env: dict[str, Text] = Field(
        {}, repr=False, description="Environment variables that the server gets."
    )
    url: str | None = Field(
        None,
        repr=False,
        description="Use streamable HTTP instead of stdio, as in http://127.0.0.1:{port}/mcp. "
        "Without a command the server is already running, and the world needs a backend.",
    )
    headers: dict[str, Text] = Field(
        {}, repr=False, description="HTTP headers sent with every request."
    )
    prefix: str = Field("", description="Put before each tool's name, to tell servers apart.")
    preload: bool = Field(
        False,
        description="Import a Python server's libraries once and fork it for each attempt. "
        "The command must be Python followed by a script, or by -m and a module.",
    )
    start_seconds: float = Field(60, gt=0, description="How long the server may take to start.")

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        if not self.command and self.url is None:
            raise ValueError("a server needs a command, a url, or both")
        if self.headers and self.url is None:
            raise ValueError("headers need a url")
        if not self.command and (self.env or self.preload):
            raise ValueError("env and preload need a command")
        if self.command and self.url is not None and "{port}" not in self.url:
            raise ValueError("each attempt starts its own server, so the url needs {port}")
        return self

    @property
    def texts(self) -> list[str]:
        """Every text that may hold placeholders."""
        return [*self.command, *self.env.values(), self.url or "", *self.headers.values()]


class BackendConfig(WorldSection):
    """A store that your own functions reset and read. Functions are named as file.py:function."""

    reset: str = Field(
        description="reset(given) puts the backend in its starting state, with the task's rows. "
        "What it returns is the attempt's handle."
    )
    snapshot: str = Field(
        description="snapshot(handle) or snapshot() returns every record, as {table: [row, ...]}."
    )
    close: str | None = Field(None, description="close(handle) frees what reset made.")
    columns: dict[str, Names] = Field(
        {}, description="Fields, by table, that no starting row shows, as in an empty table."
    )
    isolated: bool = Field(
        False,
        description="Each reset makes a private copy, so attempts may run at once. "
        "Otherwise they run one at a time, across processes too.",
    )


class WorldConfig(WorldSection):
    """The backend that the agent acts on, and the tools that it acts through."""

    database: DatabaseConfig | None = Field(
        None, description="A SQLite, PostgreSQL, MySQL or MariaDB database."
    )
    files: FilesConfig | None = Field(None, description="A folder of files.")
    redis: RedisConfig | None = Field(None, description="A Redis server for each attempt.")
    backend: BackendConfig | None = Field(None, description="Records that your own code reads.")
    server: ServerConfig | None = Field(None, description="The MCP server that has the tools.")
    servers: dict[str, ServerConfig] = Field({}, description="Several MCP servers, by name.")
    services: dict[PlainName, ServiceConfig] = Field(
        {}, description="HTTP applications, and stubs of outside services, by name."
    )
    tools: Names = Field(
        [],
        description="Python functions as tools: file.py for all its public functions, "
        "or file.py:name for one function or a list of them.",
    )
    direct_access: bool = Field(
        False,
        description="Tell a command or an HTTP agent the addresses of the attempt's stores. "
        "The world then needs no tools.",
    )
    capture: Annotated[
        list[Literal["mail", "webhooks"]],
        BeforeValidator(
            as_list,
            json_schema_input_type=Literal["mail", "webhooks"] | list[Literal["mail", "webhooks"]],
        ),
    ] = Field(
        [],
        description="Record what is sent to 127.0.0.1:{smtp_port} or to {webhook_url} "
        "as side effects, in the tables mail and webhooks.",
    )
    effects: Names = Field(
        [], description="Tables whose rows are side effects that cannot be taken back."
    )
    ignore: Names = Field(
        [], description="Tables, or columns as table.column, that are not compared. * is a glob."
    )
    types: dict[str, ColumnType] = Field(
        {}, description="How a column's values compare, by table.column. * is a glob."
    )
    generated: Names = Field(
        [], description="Columns, as table.column, whose values the server makes up, such as ids."
    )
    references: dict[str, str] = Field(
        {},
        description="table.column mapped to the table.column whose values it holds or quotes, "
        "where no foreign key says so.",
    )
    keys: dict[str, Names] = Field(
        {}, description="The columns that identify a row, for tables that declare no key."
    )

    settle_seconds: float = Field(
        0,
        ge=0,
        le=60,
        description="Wait this long after each call, for a server that writes after it replies.",
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.server is not None and self.servers:
            raise ValueError("give server or servers, not both")
        texts = [text for server in self.all_servers.values() for text in server.texts]
        applications = [one for one in self.services.values() if one.command]
        texts += [text for application in applications for text in application.texts]
        for name in services_in(texts) - self.services.keys():
            raise ValueError(unknown("service", name, self.services))
        told = any("{database}" in text or "{database_name}" in text for text in texts)
        isolated = self.backend is not None and self.backend.isolated
        needs_copy = applications or (texts and not self.tools)
        if (self.database or isolated) and needs_copy and not told:
            if not applications and not any(one.command for one in self.all_servers.values()):
                raise ValueError(
                    "a server that is already running cannot use the attempt's own copy: give it "
                    "a command, or reset and read its records with a backend that is not isolated"
                )
            # It would write to whichever database it uses by default, perhaps a real one.
            raise ValueError(
                "no server is told of the attempt's own copy of the database: "
                "put {database} in its command or env"
            )
        for store in ("files", "redis"):
            slots = (f"{{{store}}}", f"{{{store}_port}}")
            if getattr(self, store) and needs_copy and not any(s in str(texts) for s in slots):
                raise ValueError(
                    f"no server is told of the attempt's own copy of world.{store}: "
                    f"put {slots[0]} in its command or env"
                )
        untold = texts and not self.tools and not any("{backend}" in text for text in texts)
        if self.database and isolated and untold:
            raise ValueError(
                "no server is told of the attempt's own copy of the backend: "
                "put {backend} in its command or env"
            )
        for name, service in self.services.items():
            if service.workers and not service.drain and not self.settle_seconds:
                raise ValueError(
                    f"the workers of {name} could still be busy when an attempt is graded: give "
                    "the service a drain, or set settle_seconds"
                )
        return self

    @property
    def stub_effects(self) -> list[str]:
        routes = (route for service in self.services.values() for route in service.stub or ())
        return list(dict.fromkeys(route.effect for route in routes if route.effect))

    @property
    def backend_parameter(self) -> str:
        """The parameter of a Python tool that gets the backend's handle."""
        return "backend" if self.database and self.backend else "db"

    @property
    def all_servers(self) -> dict[str, ServerConfig]:
        return {"server": self.server} if self.server is not None else self.servers
