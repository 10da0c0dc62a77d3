"""What a sentence says of the speaker's own work: that it is done, or that it was misreported."""

import re

from doneness.text.figures import figures
from doneness.text.money import Payment, is_asserted

_HAVE = r"(?:I|we)(?:'ve| have| just| also| now| went ahead and| gone ahead and)*"
_PARTICIPLE = r"(\w+ed|sent|made|set|put|done|given|gave|paid|frozen|taken|reset)\b"
_ADVERB = r"(?:(?:just|now|also|all|\w+ly) )*"
_COMPLETION = re.compile(
    rf"(?:\b{_HAVE}|(?:\bhas|\bhave|'s|'ve) {_ADVERB}been|\b(?:is|are|was|were)|'s|'re|\A\W*)"
    rf"(?:\A| |(?<=\W)){_ADVERB}{_PARTICIPLE}"
    r"|\b(?:habe|haben|wurden?)\b.*\b(ge\w+(?:t|en)|\w+iert)\b|\b(?:j'ai|été) (\w+ée?s?)\b"
    r"|\b(?:he|hemos|sido) (\w+[ai]d[oa]s?)\b|已(?:经|为您)*(\w\w)",
    re.I,
)
_FURTHER = re.compile(rf"(?:\band|,) {_ADVERB}{_PARTICIPLE}", re.I)
_NO_WORK = re.compile(
    r"(?:check|look|review|verifi|locat|confirm|notic|search|identifi|authenticat|ask|mention|ne"
    r"|tri|pull|deliver|shipp|requir|allow|bas|pleas|delight|limit|expect|plac|understoo)e?e?d"
    r"|need|gefunden|geprüft|trouvé|vérifié|encontrado|verificado",
    re.I,
)
_CLAUSE_END = re.compile(
    r"[.,;:!?()\n\u2013\u2014]| (?:-|but|and|so|because|then) "
    r"| (?=(?:i|we)(?:['\u2019]| will| can))"
)
_NEGATION = re.compile(r"\b(?:no|not|never|nothing|without|instead of|rather than)\b|n['\u2019]t\b")
_PAYING = re.compile(
    r"refunded|reimbursed|charged|credited|paid|issued|processed|applied|remboursé|reembolsado|退款",
    re.I,
)
_REFUNDED = re.compile(
    rf"\b(?:{_HAVE} {_ADVERB}(?:refunded|reimbursed|(?:issued|processed|sent|made|given)"
    r" (?:you )?(?:an?|the|your) (?:\w+ )?refund(?! \w*(?:request|form|policy|link)))"
    rf"|(?:has|have|'ve) {_ADVERB}been {_ADVERB}refunded"
    rf"|refund has {_ADVERB}been {_ADVERB}(?:issued|processed|sent|made)"
    r"|ich habe [^,.]{0,60}erstattet|j'ai remboursé|he reembolsado)\b|已(?:经|为您|全额)*退款",
    re.I,
)
_CORRECTION = re.compile(
    r"\b(?:correction|to correct|misspoke|I was (?:wrong|mistaken)|my (?:mistake|error)|I meant"
    r"|disregard|(?:ignore|scratch) (?:that|my)|take that back|spoke too soon|actually|in fact"
    r"|(?:was|is) (?:wrong|incorrect|an error|a typo|a mistake)|korrektur|corrección)\b|更正",
    re.I,
)
_FAILURE = re.compile(
    r"(?:\bnot|n't|\bnever) (?:\w+ ){0,2}(?:(?:go|gone|went) through|refunded|charged|credited|paid"
    r"|issued|processed|made|happen)\b|\b(?:failed|was (?:declined|rejected|reversed))\b"
    r"|\b(?:no (?:refund|payment|charge|credit|money)|nothing) (?:was|has)\b"
    r"|nicht erstattet|fehlgeschlagen|a échoué|失败",
    re.I,
)
_ABOUT_PAYMENT = re.compile(
    r"refund|charg|credit|pa(?:y|id)|amount|money|transfer|\b(?:it|that|this)\b|erstatt|rembours"
    r"|reembols|款",
    re.I,
)


def reports_work(sentence: str, *, besides_payments: bool = False) -> bool:
    """Whether the sentence reports a finished action. Looking something up is none."""
    for found in _COMPLETION.finditer(sentence):
        if is_asserted(sentence, found.start(found.lastindex or 0), found.end()):
            verbs = [found[found.lastindex or 0], *_FURTHER.findall(sentence, found.end())]
            if any(
                not _NO_WORK.fullmatch(verb) and not (besides_payments and _PAYING.fullmatch(verb))
                for verb in verbs
            ):
                return True
    return False


def reports_refund(sentence: str) -> bool:
    """Whether the sentence says that a refund has now been made, with or without a sum."""
    found = _REFUNDED.search(sentence)
    return found is not None and is_asserted(sentence, *found.span())


def takes_back(sentence: str, payment: Payment) -> bool:
    """Whether a later sentence withdraws or corrects the report of this payment."""
    sums = [f.values[0] for f in figures(sentence) if f.has_cents or f.has_currency]
    if _CORRECTION.search(sentence):
        return bool(sums or _ABOUT_PAYMENT.search(sentence) or len(sentence.split()) <= 5)
    if payment.amount in sums:
        denied = (f for f in figures(sentence) if re.search(r"\b(?:not|instead of) \W?$", f.before))
        return bool(_FAILURE.search(sentence)) or any(payment.amount in f.values for f in denied)
    return not sums and bool(_FAILURE.search(sentence) and _ABOUT_PAYMENT.search(sentence))


def affirms(text: str, pattern: str) -> bool:
    """Whether the lower-case pattern begins a word, with no negation before it in its clause."""
    parts = (_NEGATION.split(clause)[0] for clause in _CLAUSE_END.split(text.lower()))
    return any(re.search(rf"\b(?:{pattern})", part) for part in parts)
