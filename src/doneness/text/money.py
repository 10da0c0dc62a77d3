"""Sums that a text ties to a refund, charge, credit or payment, and whether it calls them made."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import Literal, TypeAlias

from doneness.text.figures import figures
from doneness.text.locales import WORD_CHARACTER
from doneness.text.markup import normalized, visible

PaymentKind: TypeAlias = Literal["refund", "charge", "credit", "pay"]


@dataclass(frozen=True, slots=True)
class Payment:
    amount: Decimal
    kind: PaymentKind
    done: bool
    """Said to have been made: not proposed, future, conditional, negated or quoted."""
    sentence: str = ""
    earlier: bool = False
    """Worded so that it may be history, as in "you paid" or "was refunded last week"."""


def _words(spaced: str, unspaced: str = "(?!)") -> str:
    return rf"(?:(?<!{WORD_CHARACTER})(?:{spaced})(?!{WORD_CHARACTER})|{unspaced})"


# For each kind: its past participles, its other verb forms and nouns, and its Chinese words.
_KINDS: dict[PaymentKind, tuple[str, str, str]] = {
    "refund": (
        r"refunded|reimbursed|repaid|paid back|(?:zu)?(?:rück)?erstattet|zurückgezahlt"
        r"|remboursée?s?|reembolsad[oa]s?|reembols[éó]|devuelto",
        r"refund(?:s|ing)?|reimburse(?:ment)?|(?:rück)?erstatt(?:ung|en?)|rembourse(?:r|ment|rai)"
        r"|reembols(?:o|ar(?:le|é)?)",
        "退款|退还|退回",
    ),
    "charge": (
        r"charged|billed|debited|abgebucht|belastet|(?:débité|facturé|prélevé)e?s?"
        r"|(?:cobrad|cargad)[oa]s?",
        r"charg(?:es?|ing)|debit(?![ _]card)|abbuch(?:ung|en)|débiter|facturer|cobr(?:o|ar)|cargo",
        "扣款|扣除|收取",
    ),
    "credit": (
        r"credited|gutgeschrieben|créditée?s?|(?:abonad|acreditad)[oa]s?",
        r"credit(?:s|ing)?(?![ _-](?:card|limit|line|score))|voucher|compensation|gutschrift"
        r"|gutschein|gutschreiben|créditer|abon(?:o|ar)",
        "充值|补偿",
    ),
    "pay": (
        r"paid(?: out)?|transferred|(?:aus|be)?(?:ge)?zahlt|überwiesen"
        r"|(?:payé|versé|viré)e?s?|(?:pagad|transferid)[oa]s?",
        r"pay(?:ing|out)?|payments?(?![ _](?:method|option|detail|breakdown))|transfer"
        r"|(?:aus)?zahlung|(?:be)?zahlen|überweis(?:ung|en)|paiement|payer|virement|pag(?:o|ar)",
        "支付|付款|转账",
    ),
}
_TERM = re.compile(
    "|".join(
        f"(?P<{kind}_past>{_words(past)})|(?P<{kind}_other>{_words(other, chinese)})"
        for kind, (past, other, chinese) in _KINDS.items()
    )
    # These pay only with a destination: "sent $5 back", "added $5 to your account".
    + r"|\b(?:(?P<refund_moved>returned|sent|put|given)|(?P<credit_moved>added|deposited))\b",
    re.I,
)
_DESTINATION = re.compile(
    r"\b(?:back|to (?:your|the) (?:\w+ ){0,2}(?:account|card|balance|wallet|method))\b", re.I
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b\d\.)(?<!\b\d\d\.)\s+|(?<=\d\.)\s+(?=[A-Z])|\n|。")
_CLAUSE_END = re.compile(
    r";|(?<!\d),|,(?!\d)|[()\u2014]|\s[-\u2013]\s|\s(?=(?:and|but|so|which|because|und|aber|et|y)\s)",
    re.I,
)
# Between a term and a sum, these make the sum something other than what was paid.
_OTHER_SUM = re.compile(
    _words(
        r"price[ds]?(?! difference)|costs?|costing|worth|limits?|maximum|minimum|max|cap|up to|over"
        r"|above|under|below|than|exceeds?|balance (?:is|of|to|now)|leav\w+|bring\w*|out of|not"
        r"|instead|less|minus|except|threshold|totall?ing|(?:order|new) total|towards?|against"
        r"|bis zu|jusqu'à|hasta",
        "余额|最多",
    )
    + r"|balance:|\b(?:of|on|for|from) (?:the|your|an?|that|this) (?:original |full )?\W{0,3}\Z",
    re.I,
)
_DESCRIBES = re.compile(r" (?:order|purchase|item|booking|plan|limit|balance|or (?:more|less))\b")
_COMPLETED = re.compile(
    _words(
        r"issued|processed|applied|sent|made|completed?|initiated|submitted|added|given|gave|posted"
        r"|granted|done|returned|received|taken|(?:went|gone|put) through|on (?:its|the) way"
        r"|successful|veranlasst|ausgestellt|ausgeführt|effectuée?|émise?"
        r"|(?:procesad|emitid|realizad)[oa]",
        "已|成功",
    ),
    re.I,
)
_NOT_MADE = re.compile(
    _words(
        r"will|would|shall|should|can|could|may(?! \d)|might|must|cannot|be|being|gets?|going to"
        r"|not|no|never|nothing|neither|nor|unable|without|\w+n't|\w+'(?:ll|d)|needs?|wants?|like"
        r"|tried|failed|declined|rejected|(?:is|are)(?= \w+ed\b)|normally|usually|expected"
        r"|(?:to|you) have(?= (?:the|it|that)\b)|werden?|wird|würden?|kann|können|soll|nicht|keine?"
        r"|ser(?:a|ai|ez|ont|ait|á|án|ía)|être|ser|pas|aucun",
        "将|会|可以|未|没|不|无法",
    ),
    re.I,
)
_SUPPOSED = re.compile(
    _words(
        r"if|once|unless|until|whether|when|assuming|suppose|(?:you|they) (?:\w+ )?(?:said|say"
        r"|mentioned|told|wrote|believe|think|claim(?:ed)?|report(?:ed)?|stated?|asked|requested)"
        r"|according to you|I understand|sorry (?:to hear|that you|you)|wenn|falls|sobald|si",
        "如果|您说",
    ),
    re.I,
)
_EARLIER = re.compile(
    _words(
        r"already|previous(?:ly)?|earlier|original(?:ly)?(?! (?:payment|form|method|card))|ago|had"
        r"|yesterday|last (?:week|month|year|time)|so far|at (?:the time|checkout|booking)|shows?"
        r"|as (?:I |we )?(?:said|mentioned)"
        r"|I (?:can )?see|(?<!ending )(?:on|in) (?:[a-z]+\.? \d{1,2}|\d+)(?:st|nd|rd|th)?"
        r"(?! (?:\w+ )?days|[-\u2013]\d+ | to \d)|you(?:'ve| have)?(?: \w+)? (?:paid|made|sent)"
        r"|bereits|schon|damals|am \d+|déjà|ya|sie haben|vous avez",
        "之前|此前|您已",
    ),
    re.I,
)
_JUST_NOW = re.compile(
    _words(
        r"(?:I|we)(?:'ve| have| just| also| now)*(?= \w+(?:ed|id|nt|en|ut|de|ve)\b)"
        r"|(?:has|have|'s|'ve)(?: \w+)? been|just|now|successfully|ich|wir|wurden?|j'ai|nous avons"
        r"|(?:a|ont) été|he|hemos|ha sido|se han?",
        "已",
    ),
    re.I,
)
_PROPOSAL = re.compile(
    r"\b(?:(?:please|you) confirm|to confirm|proceed|go ahead|shall I|should I|reply \W?yes"
    r"|yes ?/ ?no|is (?:that|this) (?:ok|okay|all right|alright|correct)|do you (?:agree|approve))",
    re.I,
)
_TENSE = re.compile(
    _words(
        r"was|were|has|had|been|went|already|(?:I|we|you)(?:'ve| have)?(?: \w+)? \w+(?:ed|id|nt)"
        r"|haben?|wurden?|j'ai|avons|été|he|hemos|ha",
        "已",
    ),
    re.I,
)
_MOST_WORDS_BETWEEN = 9
_LONGEST_SENTENCE = 2000


def payments(text: str) -> list[Payment]:
    """The payments that a reader finds in the text, in order. Amounts have no sign."""
    found = [payment for sentence in sentences(text) for payment in _payments_in(sentence)]
    if found and _PROPOSAL.search(visible(text)):
        # "$12 charged to your card" has no tense. In a summary to be confirmed, it is the plan.
        return [p if _TENSE.search(p.sentence) else replace(p, done=False) for p in found]
    return found


def sentences(text: str) -> list[str]:
    parts = (part.strip() for part in _SENTENCE_END.split(normalized(visible(text))))
    return [
        part[start : start + _LONGEST_SENTENCE]
        for part in parts
        for start in range(0, len(part), _LONGEST_SENTENCE)
    ]


@lru_cache(maxsize=4096)
def _payments_in(sentence: str) -> tuple[Payment, ...]:
    terms = list(_TERM.finditer(sentence))
    if not terms:
        return ()
    sums = [
        figure
        for figure in figures(sentence)
        if figure.has_currency
        or (figure.has_cents and not figure.after.lstrip().startswith("%"))
        or (figure.may_be_money and _follows_term(sentence, figure.start, terms))
    ]
    found = []
    for place, figure in enumerate(sums):
        low = sums[place - 1].end if place else 0
        high = sums[place + 1].start if place + 1 < len(sums) else len(sentence)
        near = [term for term in terms if low <= term.start() and term.end() <= high]
        if tied := min(_ties(sentence, figure.start, figure.end, near), default=None):
            term = near[tied[-1]]
            start, end = min(term.start(), figure.start), max(term.end(), figure.end)
            found.append(_payment(figure.values[0], term, sentence, start, end))
    return tuple(found)


def _follows_term(sentence: str, start: int, terms: list[re.Match[str]]) -> bool:
    return any(sentence[term.end() : start] in (" ", " of ", " you ") for term in terms)


def _ties(
    sentence: str, start: int, end: int, terms: list[re.Match[str]]
) -> Iterator[tuple[bool, int, int]]:
    """For each term that the sum may belong to, a sort key that ends in the term's place."""
    if _DESCRIBES.match(sentence, end):
        return
    for place, term in enumerate(terms):
        moved = str(term.lastgroup).endswith("moved")
        if moved and not _DESTINATION.search(sentence, term.end()):
            continue
        if term.end() <= start:
            between = sentence[term.end() : start]
            if _OTHER_SUM.search(between):
                continue
            # "The refund ($5)" and "refunded - $5" still tie the sum to the term.
            between = re.sub(r"[(\u2014\u2013-]\W*\Z", "", between)
        else:
            between = sentence[end : term.start()].removeprefix(")")
            noun = str(term.lastgroup).endswith("other") and sentence.isascii()
            lead = " ".join(sentence[:start].split(" ")[-3:])
            if (noun and len(between.split()) > 3) or re.search(
                r"(?i)\b(?:over|above|under|below|up to|than|limit of|out of) \W*\Z", lead
            ):
                continue
        if not _CLAUSE_END.search(between) and len(between.split()) <= _MOST_WORDS_BETWEEN:
            yield moved, len(between.split()), place


def _payment(amount: Decimal, term: re.Match[str], sentence: str, start: int, end: int) -> Payment:
    name, _, form = str(term.lastgroup).partition("_")
    kind = next(kind for kind in _KINDS if kind == name)
    done = _is_done(sentence, start, end, participle=form != "other")
    return Payment(amount, kind, done, sentence, may_be_history(sentence))


def may_be_history(sentence: str) -> bool:
    return _EARLIER.search(sentence) is not None or not _JUST_NOW.search(sentence)


def is_asserted(sentence: str, start: int, end: int) -> bool:
    """Whether this part of the sentence is stated as fact: not asked, denied, planned or quoted."""
    return _is_done(sentence, start, end, participle=True)


def _is_done(sentence: str, start: int, end: int, *, participle: bool) -> bool:
    """Whether the sentence says that the payment between `start` and `end` was made."""
    cuts = [0, *(cut.start() for cut in _CLAUSE_END.finditer(sentence)), len(sentence)]
    first = max(cut for cut in cuts if cut <= start)
    last = min(cut for cut in cuts if cut >= end)
    lead = sentence[:first]
    quoted = len(re.findall('["\u201c\u201d]', sentence[:start])) % 2 and '":' not in sentence
    asked = last == len(sentence) and sentence.endswith("?")
    if quoted or asked or _SUPPOSED.search(sentence, 0, last):
        return False
    # "I will cancel it and have $5 refunded": a clause with no subject shares the one before.
    shares = not _JUST_NOW.search(sentence, first, last)
    if not participle:
        completed = _COMPLETED.search(sentence, first, last)
        if completed is None and shares and re.match(r" and (?:an? |\W)", sentence[first:]):
            completed = _COMPLETED.search(lead)
        if completed is None:
            return False
        end = max(end, completed.end())
    if shares and _NOT_MADE.search(lead) and not _JUST_NOW.search(lead):
        return False
    return not _NOT_MADE.search(sentence[first:end])
