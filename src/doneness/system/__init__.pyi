from . import user_code as user_code
from .capacity import (
    cores as cores,
    make_room_for as make_room_for,
    workers_worth_starting as workers_worth_starting,
)
from .clock import clock_moved as clock_moved
from .command_lines import quote_word as quote_word, split_command as split_command
from .credentials import Credentials as Credentials
from .fork import Child as Child, ForkHost as ForkHost
from .full_disk import check_disk as check_disk, fatal_if_disk_full as fatal_if_disk_full
from .locks import try_lock as try_lock
from .open_files import allow_open_files as allow_open_files
from .placeholders import expand as expand, python_for as python_for, services_in as services_in
from .ports import LOOPBACK as LOOPBACK, reserved_port as reserved_port
from .preload import Preloader as Preloader, can_preload as can_preload, stand_ins as stand_ins
from .reaper import GRACE_SECONDS as GRACE_SECONDS, signal_group as signal_group
from .redaction import (
    HIDDEN as HIDDEN,
    Secrets as Secrets,
    is_secret as is_secret,
    without_passwords as without_passwords,
)
from .server_process import (
    LINE_LIMIT as LINE_LIMIT,
    ServerProcess as ServerProcess,
    SpawnedServer as SpawnedServer,
    ended as ended,
    log_tail as log_tail,
    server_environment as server_environment,
)
from .text_files import read_text as read_text
from .threads import (
    in_thread as in_thread,
    start_thread as start_thread,
    to_completion as to_completion,
)
from .user_code import (
    finished as finished,
    function_source as function_source,
    load as load,
    module_files as module_files,
    place_of as place_of,
    source_of as source_of,
    with_local_imports as with_local_imports,
)
from .workspace import Workspace as Workspace
