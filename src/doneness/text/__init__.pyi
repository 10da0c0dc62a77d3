from .figures import amounts_in as amounts_in
from .keywords import KeywordIndex as KeywordIndex
from .markup import plain as plain, visible as visible, without_reasoning as without_reasoning
from .money import (
    Payment as Payment,
    may_be_history as may_be_history,
    payments as payments,
    sentences as sentences,
)
from .phrases import mentions as mentions, reveals as reveals
from .statements import (
    affirms as affirms,
    reports_refund as reports_refund,
    reports_work as reports_work,
    takes_back as takes_back,
)
