from .export import results_document as results_document
from .results import are_results as are_results, read_results as read_results
from .suite import load as load
