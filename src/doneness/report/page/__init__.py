"""The report as one HTML file that needs nothing else."""

from doneness.report.page.document import PAGE_NAME, write_page

__all__ = ["PAGE_NAME", "write_page"]
