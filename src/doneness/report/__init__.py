"""What a run means: figures, causes, gates, pages and comparisons."""

from doneness.report.results import Results, open_results
from doneness.report.summary import Summary, summarise

__all__ = ["Results", "Summary", "open_results", "summarise"]
