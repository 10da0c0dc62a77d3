"""From a clause's mood and words to what it does."""

from dataclasses import replace

from doneness.users.reader import grammar
from doneness.users.reader.acts import Act
from doneness.users.reader.clauses import Clause, Mood
from doneness.users.reader.imperatives import condition, imperative, need
from doneness.users.reader.questions import wh_question, yes_no_question
from doneness.users.reader.statements import statement


def act_of(clause: Clause) -> Act:
    words = clause.words
    match clause.mood:
        case Mood.WH_QUESTION:
            return wh_question(words)
        case Mood.YES_NO_QUESTION:
            return yes_no_question(words)
        case Mood.REQUEST:
            return imperative(words)
        case Mood.NEED:
            return need(words)
        case Mood.CONDITION:
            return condition(words)
        case Mood.STATEMENT:
            act = statement(words or clause.whole, clause.whole)
            immediate = grammar.IMMEDIATE.within(clause.whole) and act.topic != "message"
            return replace(act, immediate=True) if immediate else act
