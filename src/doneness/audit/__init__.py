"""Testing the tests: does each task pass what is right, and fail what is wrong?"""

from doneness.audit.findings import Finding, Report, TaskReport
from doneness.audit.task import audit_task

__all__ = ["Finding", "Report", "TaskReport", "audit_task"]
