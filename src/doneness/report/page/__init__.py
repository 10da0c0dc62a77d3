"""A run, or a ranking of runs, as one self-contained HTML file."""

from doneness.report.page.ranking_page import write_ranking
from doneness.report.page.run_page import PAGE_NAME, write_page

__all__ = ["PAGE_NAME", "write_page", "write_ranking"]
