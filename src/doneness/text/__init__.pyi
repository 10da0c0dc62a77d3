from .markup import plain as plain, visible as visible, without_reasoning as without_reasoning
from .money import Payment as Payment, payments as payments
from .phrases import mentions as mentions
