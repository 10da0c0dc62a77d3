"""The report as one self-contained HTML file."""

from doneness.report.page.document import PAGE_NAME, write_page

__all__ = ["PAGE_NAME", "write_page"]
