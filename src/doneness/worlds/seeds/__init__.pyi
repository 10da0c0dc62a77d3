from .csv_files import is_csv as is_csv
from .rows import as_json as as_json, csv_seed as csv_seed, fitted as fitted
