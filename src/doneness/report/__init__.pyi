from .baseline import BaselineRun as BaselineRun
from .chat_export import write_chat as write_chat
from .ci_files import junit as junit, markdown as markdown
from .comparison import compare as compare, entries_of as entries_of
from .comparison_views import (
    comparison_json as comparison_json,
    leaderboard_json as leaderboard_json,
    print_comparison as print_comparison,
    print_leaderboard as print_leaderboard,
)
from .diagnostics import example_sort_key as example_sort_key, last_words as last_words
from .early_stop import EarlyStop as EarlyStop, with_sample as with_sample
from .estimate import Sample as Sample
from .export import (
    write_csv as write_csv,
    write_json_lines as write_json_lines,
    write_tau2 as write_tau2,
    write_thinkingbox as write_thinkingbox,
)
from .files import written as written
from .gates import GateResult as GateResult, Gates as Gates, falls_short as falls_short
from .regrading import (
    Regraded as Regraded,
    Scope as Scope,
    regrade as regrade,
    scope_of as scope_of,
)
from .regression import regression_gates as regression_gates
from .results import (
    Results as Results,
    attempts_at as attempts_at,
    open_results as open_results,
    schema_of as schema_of,
)
from .summary import Summary as Summary, summarise as summarise
from .summary_text import agent_label as agent_label
from .terminal import (
    console as console,
    print_attempts as print_attempts,
    print_conversation as print_conversation,
    print_headlines as print_headlines,
    print_lines as print_lines,
    print_said_and_done as print_said_and_done,
    print_summary as print_summary,
    text as text,
)
from .words import (
    count as count,
    dollars as dollars,
    duration as duration,
    listing as listing,
    percent as percent,
    printable as printable,
    some as some,
)
