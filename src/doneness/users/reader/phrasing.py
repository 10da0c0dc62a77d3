"""The English by which an agent asks for things. Every pattern reads lower-case text."""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_HAND_OVER = (
    r"(?:provide|give|send|share|tell|confirm|verify|state|specify|enter|reply|answer|say|read"
    r"|choose|pick|select|supply|describe|quote|spell|repeat|clarify|advise|let (?:me|us) know)"
)
_WE = r"\b(?:i|we)(?:'ll|'d|'m| am| will| would| do)?(?: (?!no|not|don't|never)\w+)?"
_WH = r"(?:what|which|when|where|who|whose|why|how)"
_DEED = r"(?:cancel|refund|chang|return|transfer|book|rebook|pay|purchas|clos|delet|charg|swap|wip)"

REQUEST = _any(
    rf"\b(?:please|kindly|just) (?:\w+ )?{_HAND_OVER}\b",
    rf"^{_HAND_OVER}\b(?! (?:date|time|fee|cost|quantity))",
    r", please[.!]?$",
    rf"{_WE} (?:need|require)\b(?! \d| to (?!know|ask|have|get|confirm|verify|check your|hear))",
    rf"{_WE} (?:have to|must) (?:ask|know|confirm|verify)\b",
    r"\b(?:would help|be helpful) (?:to (?:have|know)|if you)\b",
    rf"\blet (?:me|us) know (?:your|the|whether|if|{_WH})\b",
    rf"\b(?:once|if|as soon as|when) you (?:can |could |would )?(?:{_HAND_OVER}|agree|approve)\b",
    r"\bif you(?:'d| would)? (?:like|want|wish|prefer),? (?:me|us|i|we)\b",
    r"\b(?:i|we) (?:can|could)\b.*\bif you(?:'d| would)? (?:like|want|wish|prefer)\b",
    r"\b(?:waiting for|awaiting) your\b",
)
"""A sentence that asks, though it has no question mark."""

PURPOSE = _any(
    r"\b(?:before|so(?: that)?) (?:i|we) [^,?:]*(?:,|(?=[?.:]))",
    r"^(?:in order )?to (?:proceed|go ahead|continue)\b",
    r"\bin order to [^,?:]*",
)
"""Why something is asked. "Before I proceed, what is your postcode?" proposes nothing."""

CLAUSE_BREAK = re.compile(
    rf"(?:;|,? (?:and|also|then),?| [-\u2013\u2014]|\u2014) ?"
    rf"(?=(?:{_WH}|shall|should|would|could|can|may|do|is|are|please|confirm|tell|let)\b)"
)

COURTESY = _any(
    r"(?<!before )\b(?:anything|something) (?:else|more|further)\b",
    r"\bany (?:other|more|further) (?:question|concern|issue|help|assist|way|thing|request|quer)",
    r"\bif you (?:ever )?(?:need|have|change your mind|run into|notice|experience|don't|do not)\b",
    r"\bwill that be all\b|\bis that (?:all|everything)\b|\bwhat else\b",
    r"\bdoes that (?:help|answer|make sense)\b",
    r"\blet (?:me|us) know (?:if (?!you|(?:that|this|it)(?:'s| is| works| sounds| suits))|how it)",
)
"""An offer of further help, which waits for no answer."""

PROPOSAL = _any(
    r"\b(?:shall|should|may|can|could) (?:i|we)\b"
    r"(?! (?:please |also |first |just )?(?:have (?!a look)|get|take (?!a look)|ask|know|help"
    r"|(?:\w+ )?your (?:full )?(?:name|identity)|confirm|check your|verify))",
    r"\b(?:would|do|did) you (?:\w+ )?(?:like|want|wish)\b",
    r"(?:^|[,:] |\b(?:if|that|so|whether|confirm|sure) )"
    r"you(?:'d| would)? (?:still )?(?:like|want|wish) (?:me |us )?to\b|\bwant me to\b",
    rf"^{_DEED}e?\b.*\?",
    r"\b(?:go ahead|proceed|go-ahead)\b",
    r"\b(?:do|will|would|can) you (?:\w+ ){0,2}"
    r"(?:agree|accept|consent|approve|authori[sz]e|acknowledge|understand)\b",
    r"\b(?:is|would|will|does|are|if) (?:that|this|it|these|everything)(?:'s| is)? "
    r"(?:\w+ )?(?:ok|okay|alright|fine|acceptable|correct|right|works?|suits?|sounds?|what you)\b",
    r"\bare you (?:\w+ )?(?:sure|happy|ok|okay|fine|willing|comfortable|ready)\b",
    r"\byour (?:\w+ )?(?:consent|confirmation|approval|permission|agreement|ok|authori[sz]ation)\b"
    r"(?! (?:code|number))",
    r"\byes\b.{0,6}\bno\b|\b(?:reply|say|answer|type)\b.{0,8}\b(?:yes|confirm)\b",
    r"(?:^|, )(?:ok|okay|agreed|correct|right|yes|sounds? \w+)\?",
    r"\bif you(?:'d| would)? (?:like|want|wish|agree|approve)\b",
)

ASKS_FOR_A_THING = _any(
    r"\b(?:need|require|provide|share|give me|send me|please send|tell me|supply|verify)\b"
    r"(?! (?:you to |your (?:\w+ )?(?:consent|confirmation|approval|permission|go-ahead|ok)\b))",
    r"\b(?:can|could|may) i (?:\w+ )?(?:have|get|take|ask for)\b"
    r"(?! your (?:\w+ )?(?:consent|confirmation|approval|permission))",
    r"\bconfirm (?:that )?(?:your|the)\b(?!.*\d)",
    r"\bconfirm:(?!.*\d)",
)
"""With a fact named, this outweighs the words of a proposal."""

CONFIRM_A_PLAN = _any(
    r"\bconfirm(?: (?:that|you|this|these|it|if|whether|with|by|and|so|to|i|we)\b|\W*$|\s*[(:,])",
    rf"\bconfirm (?:the |your )?(?:\w+ )?{_DEED}\w*\b(?! (?:ref|number|id|code|date|method))",
    r"\bconfirm\b.*\d\.\d\d",
)

OPEN_QUESTION = _any(
    rf"(?:^|[,:;] |\b(?:and|so|me|us|know|confirm|ask) ){_WH}\b",
    r"\b(?:please|could you|can you|would you)(?: please| also| kindly)? (?:provide|share|supply)\b"
    r"(?! (?:your )?(?:\w+ )?(?:consent|confirmation|approval|permission)\b(?! (?:code|number)))",
)
"""No yes answers this."""

PREFERENCE = _any(
    r"\b(?:prefer|rather|how (?:can|may) i (?:help|assist))\b",
    r"\bwhat (?:can|should|shall) i (?:do|help)\b",
    r"\b(?:what|which|how)\b.*\b(?:like|want|need|wish|looking for|choose|hoping)\b",
    r"\b(?:like|want|shall i|should i)\b.*\bor\b(?! (?:not|no)\b)",
    r"\bor (?:shall|should|would|do) (?:i|we|you)\b",
)

ONLY_A_LOOK = re.compile(
    r"\b(?:i|we|me to|us to) (?:(?:just|first|quickly|go ahead and|have a|take a) )*"
    r"(?:look|check|pull up|search|find|review|see|access|explain|list|go over)\b"
    r"(?!.*\b(?:and|then)\b)(?! (?:you )?(?:in|out)\b)"
)
"""A yes to this agrees to no change."""

EXTRA = re.compile(r"\b(?:also|as well|instead|in addition|additionally|too\?)")
"""An offer of something that the user did not ask for."""

POINTS_ELSEWHERE = re.compile(
    r"\b(?:it|that|them|those|these|following|details?|things?|information|identity|verify you)\b"
)
"""The thing asked for is named in a sentence nearby."""
