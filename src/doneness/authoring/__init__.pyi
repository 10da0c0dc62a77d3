from .logged_tasks import record_logs as record_logs
from .new_files import check_free as check_free
from .programs import Program as Program
from .recording import record as record
from .templates import write_example as write_example, write_starter as write_starter
