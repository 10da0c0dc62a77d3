"""The English words that give a clause its mood. The notation is that of `Phrases`."""

from doneness.users.reader.phrases import Phrases

ADVERBS = frozenset(
    """also just still now really quickly certainly definitely absolutely kindly please possibly
    perhaps maybe simply actually already currently gladly happily successfully immediately
    explicitly additionally briefly then only quite""".split()  # noqa: SIM905
)
"""Dropped from a clause wherever they stand."""

OPENERS = Phrases("""
    and, but, so, or, first, firstly, next, finally, lastly, however, otherwise, alternatively,
    meanwhile, in the meantime, in that case, if so/yes/not/possible, unfortunately, well, oh, ok,
    alright, for security reasons/purposes?, for verification, to be sure/safe/clear, again,
    out of interest, by the way, one more thing, quick question/check, sorry but, i am afraid,
    i am sorry but, i was wondering, i wonder, after that, as a next step, as requested, if so,
    when ready, either
""")

SUBORDINATE = Phrases("""
    if, once, when, whenever, as soon as, after, before, unless, until, since, because, while,
    although, in case, in order, so that, should you, with your, upon, as
""")
PURPOSE = Phrases("""
    so that? i/we can/may/could/know/am/have, so that, in order to, before i/we, before _ing
""")
"""Why something is asked. "Your postcode, so I can cancel it?" proposes nothing."""

WH = Phrases("to/for/from/on/in/at/with/by/under? what/which/when/where/who/whom/whose/why/how")
AUXILIARY = Phrases("""
    is/are/was/were/am/do/does/did/have/has/had/will/would/shall/should/can/could/may/might
""")
SUBJECT = Phrases("i/we/you/it/that/this/there/they/these/those/everything")
ALL_OF = Phrases("all of?")
INVERTED = Phrases("""
    is/are/was/were/do/does/did/will/would/shall/should/can/could/may i/we/you/it/that/this/there,
    is/are/was/does/has your, have/has you/it/they, is/are/does/do everything/these/all/those
""")

REQUEST = Phrases("""
    can/could/would/will you be able to, can/could/would/will you be so? kind enough/as to,
    would/do you mind, can/could/will you, are you able to, can/could/may i/we ask/get you to,
    can/could/may i/we trouble you to, i/we will/would/do? need/ask/like/want you to,
    i/we will/would? have/need to ask you to, i/we am/are going to need you to,
    it would help/be _? if you can/could?, if you can/could, i would be grateful if you could,
    i would appreciate it? if you could, go ahead and, i/we will/would? need for you to,
    can/could/may i/we have you, if you would/do not mind
""")
"""A verb follows, which the user is asked to do."""

NEED = Phrases("""
    i/we will/would/do? first? need/require, i/we am/are going to need,
    i/we will/would? first? have to/must ask for?, i/we am/are missing,
    can/could/may/might i/we first? have/get/take/grab/ask/know/request for?,
    can/could/may i/we trouble/ask you for, all i/we need _? _? is/are,
    what i/we need _? _? is/are, it would help to have/know, it would be _ to have/know,
    do/would you happen/able? to? have/know/remember/recall, have you got,
    i/we am/are waiting/awaiting for/on?, waiting for/on, awaiting, need,
    i/we would like to know/have, the _? thing i/we need is, let us start/begin with,
    i/we would be grateful for, i/we would appreciate
""")
"""A thing follows, which the agent asks for."""

OFFER_QUESTION = Phrases("""
    shall/should/may/can/could i/we, would/do/did? you like/want/wish/prefer/need for? me/us to,
    want/need/like me/us to, would/do you prefer/rather/like that/if? i/we,
    are/would? you be? happy/ok/fine/content/ready/comfortable for me/us to,
    is/would it/that be? ok/alright/fine/acceptable with/by? you? if/that i/we,
    is/would it be? ok/alright/fine for? me/us? to, do/would you mind if i/we, mind if i/we,
    do? i/we have your _? permission/consent/approval/ok/goahead/confirmation/authori* to,
    do? you authorise/authorize/allow/permit me/us to, how about i/we, am i ok/good/clear to,
    ok/alright/good/ready/happy/clear for? me/us? to, ok if i/we, why do not i/we,
    interested in having me/us, i/we should/may, would it help if i/we, are we ok/good to,
    you are ok/happy for me/us to
""")
"""A verb follows, which the agent would do."""

WISH = Phrases("""
    would/do/did you like/want/wish/prefer/rather/care/need, you would/do? like/want/wish/prefer,
    you would rather, are you sure/certain that? you would? like/want/wish,
    are/would you be? happy/ok/fine/ready/willing/comfortable/interested/prepared/open in/with?,
    are/would you be? good/alright/cool/content with,
    you are happy/ok/fine/ready/willing/comfortable/interested/requesting/asking/looking in/with?,
    do/would? you agree/consent/accept/approve/authorise/authorize,
    you have requested/chosen/asked, how/what about, want/fancy, would like, happy/good/ok with,
    you good/ok/happy/cool/fine with, interested in
""")
"""What the user may want follows: "to" and a verb, or a thing."""

ABLE = Phrases("""
    i/we can/could,
    i/we am/are/would/will be? more? than? able/happy/glad/ready/pleased/prepared/set to,
    which i/we can/could, what i/we can do is, happy/glad/ready to,
    i/we would recommend/suggest/propose, i/we recommend/suggest/propose, i/we would like to,
    i/we would
""")
INTENT = Phrases("""
    i/we will/shall need/have to, i/we will/shall, i/we am/are going/about to, let me/us,
    allow me to, i/we need/have/plan/intend to, i/we must
""")
AT_WORK = Phrases("i/we am/are")
"""With a verb in -ing."""

BEFORE_VERB = Phrases("""
    go ahead and/with, going ahead and, proceed/continue/move forward/ahead? to/with/and/by, first,
    be, try to?, start/begin by, to, help/assist you? to/with/in?, offer to, do a quick
""")
"""Stands between the subject and the verb that matters."""

NEGATION = Phrases("not, never, no, cannot, unable, nothing, neither, none")
DETERMINER = Phrases("the/a/an/your/this/these/that/those/my/our/its/their/any/some/both/all")

MODIFIER = Phrases("""
    for, of, that, which, you, you would, about, regarding, with, as, if, when, where, to, at
""")
"""Ends the head of a noun phrase. What follows may still say which thing is meant."""

SOURCE = Phrases("""
    from your/the/our, in your/the/our, on your/the/file/record, associated, linked, tied,
    attached, registered to/with/on, we sent/emailed, such as, for example/instance, e.g, so i/we
""")
"""What follows says where the thing is or what it is for, and is not asked for."""

EMPTY_WORDS = frozenset(
    """with it that this these those them all both for you me right away today as described above
    outlined below the plan of
    terms conditions or not yes no , on basis so and""".split()  # noqa: SIM905
)
"""Describe no action of their own."""

COMPLEMENTISER = Phrases("that, if, whether")
FINITE = Phrases("is/are/was/were/has/have/will/would/can/cannot/may/costs/takes/means/does/did")
REPORTING = Phrases("""
    i/we understand/see/gather/hear that?, to confirm/recap/summari*, it looks/sounds/seems like,
    good/great news, yes, sure, of course, no problem, thanks, thank you,
    i/we can confirm/see that?
""")
"""Comes before the statement that matters."""
FIND_OUT = Phrases("""
    know, ask you? for/about?, have, get, confirm, verify, check, collect, obtain, authenticate,
    take/go/run you? through, validate, identify
""")
"""After "I need to", what follows may be asked of the user."""
PARTICULAR = Phrases("the, a/an, your, it, them, that, this, those, these, you, both, one, another")
"""Shows that an action is on a particular thing."""
MEANS = Phrases("by, using, with, via")
SUGGESTION = Phrases("would you, you can/could/may instead?, you will? need to")
"""A request, if a verb of telling follows."""
IMMEDIATE = Phrases("now, next, let me/us, allow me, right away, i am _ing, go ahead, proceed")
AND = Phrases("and, but, so, with, as, because, which")
WHICH_ONE = Phrases("_? which one/ones/of/is/two/three/specific")
USE = Phrases("""
    to verify/locate/find/look/proceed/get/help/continue/authenticate/pull/check,
    to access/start/confirm, so that? i/we, in order to, before i/we, before _ing
""")
"""After a thing, says what it is needed for."""
NO_REQUEST = Phrases("if, hear, see, believe")
"""After "can you" or "do you mind", makes a question of it."""
AGENDA = Phrases("""
    i/we will/can/would _? do, i/we will/can/would then/now/also? :, i/we am/are going to do/:,
    my/the plan, the _? change/changes would/will be, i/we propose to? do? :, my/our proposal
""")
"""Leads into a list of the agent's own actions."""
BARE_WHICH = Phrases("""
    which one? of? these/those/the? two? would/do/will/shall you/it/i like/want/be/do to? do?
""")
DEFINITE = Phrases("the, it, them, this, these, both")
AWAITING = Phrases("""
    should you wish/want/like/prefer, if, once, as soon as, until, when, after you, upon, with your
""")
"""Begins a condition that the user may be meant to meet."""
JUST_DO = Phrases("just/simply _ me? your")
"""An imperative, whatever the verb."""
NO_NEED = Phrases("a _? look, me to, a few? minute/minutes, time")
"""After "can I have" or "do you have", makes a question of it."""
IS_IT = Phrases("""
    is/was/are/were it/this/that/they, do/did? you mean, are? you are? referring/calling/asking
""")
VAGUE = Phrases("""
    it/that/this/everything/all/details/above/information/summary is/are/look*/sound*? all?
""")
"""Stands for what was just said."""
AND_THAT = Phrases("and that you want/wish, and that you would like")
WORD = Phrases("a shout/ping/nudge/heads-up/message/line")
"""After "give me", means "tell me"."""
SETTING = Phrases("under/per/as/given/with/in/for/on/according/the _ _? _? _? _? i/we")
"""Comes before the subject, with no comma. Ends in that subject."""
PURPOSE_OF_THAT = Phrases("this/that/it will/would/should help/let/allow/tell/show")
FOR_WHAT = Phrases("for, that, which, this, you, to, with, as, if")
"""Ends the head of a list's entry."""
USING = Phrases("to? use/using")
PREPOSITION = Phrases("at, by, for, from, in, on, to, with, if, that, and, or")
DEMONSTRATIVE = Phrases("that, this, it, everything")
OWN_OBJECT = Phrases("the, your, a/an")
A_RECORD = Phrases("the, your, it, them, this, that, these, those, both, one, everything, him, her")
"""Points to something that the conversation is about."""
