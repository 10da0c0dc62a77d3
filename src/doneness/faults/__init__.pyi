from .fit import refuse_unmatched as refuse_unmatched, unmatched as unmatched
from .inject import WithFaults as WithFaults
from .spec import parse_fault as parse_fault
