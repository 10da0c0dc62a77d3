from .findings import (
    Finding as Finding,
    Report as Report,
    TaskReport as TaskReport,
    tasks_by_field as tasks_by_field,
)
from .task import audit_task as audit_task
