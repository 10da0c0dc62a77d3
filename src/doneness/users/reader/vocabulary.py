"""English words by meaning. The notation is that of `Phrases`."""

import re

from doneness.users.reader.phrases import Phrases

# What the user is asked to do. Any other verb is a step to take.

TELL = Phrases("""
    provide/supply/providing me/us? with?, give/giving/tell/telling/remind me/us of?, give,
    share/sharing, send/sending me/us, send/sending over/through?, let/letting me/us know/have,
    state, specify, clarify, describe, explain, quote, spell out?, repeat, advise me/us? of/on?,
    indicate, identify, list, name, read me/us? out/back?, include, paste, pop in/over?,
    drop/leave me, drop in?, reply/respond/answer back? with?, say, type in?, enter, elaborate on?,
    sent/given/told me/us, fill in/out the following, fill in your,
    help me with/understand, walk/talk me through, point me to, lmk
""")
CONFIRM = Phrases("""
    confirm/confirming/reconfirm/verify/verifying/validate/acknowledge/approve/authori* for? me?,
    double-check, double check, review and confirm
""")
CHOOSE = Phrases("choose, pick, select, decide")
WAIT = Phrases("""
    hold on/tight, hold the line, hold for, hang on/tight, bear with, stand by, stay on the line,
    sit tight, wait/hold while/a/one/for, one/a quick/brief? moment/second/sec/minute/mo/tick,
    two ticks/secs, a few moments/seconds, give/allow me a/one/two _? moment/second/sec/minute*/mo,
    on it, right away, working on it/that/this, coming right up
""")
ADVICE = Phrases("""
    feel free, do not, note, be, keep, allow, expect, contact, reach, call us, come back, get in,
    get back, have a/an, enjoy, take care, accept, remember, rest, understand, know, ask, consider,
    visit, see, find, watch, look out, check your email/inbox/spam, refer, disregard, ignore, stay,
    travel, drive, bring, thank*, follow the _? instructions, use the _? _? label, return, save
""")
"""Imperatives that wait for no answer."""
STEP = Phrases("""
    try, restart, reboot, turn, switch, toggle, open, go to/into, tap, click, press, run, check,
    reset, remove, reseat, reinsert, insert, unplug, plug, enable, disable, disconnect, connect,
    install, reinstall, log/sign in/out, clear, grant, make sure, ensure, navigate, upload, power
""")
"""Known to be a request even without "please"."""

# What the agent offers to do. Any other verb changes something.

LOOK = Phrases("""
    look*, peek*, glanc*, scan*, inspect*, hold for/while, this/the/that search/lookup/check,
    take/taking/have/having a/another _? look/peek, check*, double-check*, pull* _? _? _? up,
    bring* _? _? up, search*, find*, locat*, review*, see, view*, access*, retriev*, fetch*, read*,
    explain*, list*, show*, tell*, describ*, clarif*, summari*, recap*, repeat*, compar*, calculat*,
    go/going/run/walk/talk/take/guide you? over/through, guid*, walk*, verif*, authenticat*, ask*,
    confirm*, identif*, investigat*, explor*, examin*, dig*, work* out, figure, determin*, assess*,
    call/address/refer to? you, use your _? name, put/place/pop you on _? _? hold, discuss*,
    suggest*,
    provide/give/share/get/gather* you? with? _? _? _? _? detail*/info*/instruction*/guidance/step*,
    provide/give/share/get you? with? _? _? _? list/quote/summary/breakdown/estimate/status/option*,
    let you know, answer*, troubleshoot*, diagnos*, know, hear, understand, make sure, ensure,
    track*, present*, outline, quote, assume, speak, talk, chat, continue in, called, addressed,
    rate, consider, get started, start, begin, advise, recommend, point, be honest, say, mention,
    note that, apologi*, learn, think, wait for your, assure, imagine, appreciate, be sure,
    keep you, get you verified, put a summary, get back, love, hate, need, go back, reiterate,
    stress, go by, pull* the/your _? _? log*/record*/history/statement*/file/detail*,
    run*/do/get/prepare you? a/an/some _? quote/check*/search/diagnostic*/estimate/comparison,
    be? brief/frank/blunt/direct, keep/kept it/this/things casual/informal/brief/short/simple,
    this/the/our call/chat/conversation being/be recorded, consult*
""")
NOT_A_LOOK = Phrases("""
    check* you/them/him/her in/out, check* in/out, check* _? _? bag/bags/luggage,
    confirm* the/your/this/that _? booking/reservation/order/cancellation/purchase/exchange/return,
    start/begin a/an/the/your/that/this, call you back, refer you
""")
HELP = Phrases(
    "help*, assist*, be of _? _? help/assistance/service, support you, be here, do for you"
)
KEEP = Phrases("""
    leave/keep/leaving/keeping _? _? _? _? as/alone/unchanged/untouched/active/open/intact/be,
    leave/keep it/them/things/everything, keep/keeping the/your, hold off,
    do/change/cancel nothing, not, wait, stop here/there, stay/stick with/on, make no, take no,
    skip, forget, end the/this chat, do not
""")
PROCEED = Phrases("""
    proceed*, go/going ahead, continue, carry on, move/go forward/ahead, do so/it/that/this,
    confirm, go for/with it/that/this, go through with it, make it so/happen, finalise, finalize,
    submit, go, take care of it/that/this, handle/arrange/sort it/that/this,
    get it/that/this done/sorted/started, try again, retry
""")
"""Verbs that stand for an action described elsewhere."""
SEND = Phrases("""
    send*, resend*, email*, text*, mail*, forward*, shar*, provid*, giv*, sign* you up, subscrib*
""")
TO_READ = Phrases("""
    receipt*, survey*, newsletter*, confirmation*, summary, copy, transcript, link*, guide*,
    email*, brochure, instruction*, detail*, information, reminder*, statement, invoice, itinerary,
    tips, article*, questionnaire, feedback, update*, notification*, mailing list, catalog*,
    message
""")
HAND_OFF = Phrases("""
    transfer*/connect*/refer*/pass*/hand*/route you/your/this/it _? over/on? to/with a/an/our/one,
    transfer*/connect* you, put* you through, escalat*, pass* this/it/that/you on/along/over,
    speak/talk to/with, be transferred/connected, transferred, human agent/representative,
    arrange/book/request? a? callback,
    a? transfer to a/an/our _? agent/specialist/supervisor/human, call you back,
    ask/have/get a/our _? colleague/supervisor/manager/specialist/team
""")
NOTE = Phrases("""
    make*/add*/leave/put*/making/leaving a _? note, note*/jot*/write/writing it/that/this/your,
    log*/record*/pass*/share your/this/the _? feedback/comment*/call/conversation/chat,
    leave/give us? some? feedback, leave a review
""")
CHANGE = Phrases("""
    cancel*, refund*, exchang*, return*, chang*, modif*, updat*, upgrad*, downgrad*, replac*,
    swap*, switch*, rebook*, charg*, fee/fees, transfer*, delet*, remov*, clos*ure, closing,
    credited, new, total, difference, undone, irreversible, permanent*, purchase, payment, action*,
    add/adding, renewal, dispute, reset, wipe, compensation, certificate, voucher, \u2192,
    freez*, unfreez*, block, unblock*, unlock, paus*, reinstat*, extend*, deduct*, billed, restor*,
    overwrit*, rollback, revok*, reissu*, increas*, reduc*, amend*, convert*, deactivat*, enrol*
""")
"""Shows that a text is about a change where no verb of the agent's says so."""

# What a question is about.

APPROVAL = Phrases("""
    ok, alright, all right, fine, acceptable, agreeable, work/works, suit/suits, agreed, agree,
    deal, sound/sounds/look/looks/seem/seems/feel/feels _? good/great/ok/fine/fair/reasonable,
    sound/sounds like a plan, you would be open, you would be ok/happy/fine, sound, sure, certain,
    all good, what you want/wanted, what you would like, happy, yes, good, understand, understood,
    accept, confirmed, ready, any objection*, cool, what you want/wanted me/us to do,
    what you would like me/us to do, your agreement/approval/consent/permission/ok/goahead/blessing
""")
OPINION = Phrases("any? thoughts, interested, what do you say, you in, are you in")
"""All of a question that asks what the user makes of a plan."""
CORRECTNESS = Phrases("correct, right, accurate, correctly, in order, match/matches")
CONSENT = Phrases("""
    yes, y n, confirmation, consent, approval, permission, goahead, go ahead, ok, authori*ation,
    agreement, the word, green light, confirm, confirmed, proceed, i agree/confirm, thumbs up, nod
""")
REFERENCE = Phrases("confirmation/authori*ation/approval code/number/id/email/reference")
POINTER = Phrases("""
    it, that, this, them, these, those, either, both, one, the above/following/below, everything,
    detail/details, information, info, thing/things, identity, who you are, security, verification,
    requested, above, following, below, item/items below, piece/pieces, question/questions
""")
"""Stands for things that are named nearby."""
PREFERENCE = Phrases("""
    like, want, wish, prefer*, rather, choose, choice, chosen, decide*, decision, option/options,
    looking for/to, hoping, proceed, need, works/suits best/better/for/you, should/shall i/we,
    help, assist, i do, interested, in mind, brings you, go with, think, next
""")
FURTHER = Phrases("""
    anything/something/what/how else, anything/something more/further, further,
    any questions/concerns, any other _? _? i/we can help, anything crops/comes up,
    any/some? other/more/additional question*/concern*/issue*/help/assistance/request*/quer*/thing*,
    any/some? other/additional way/detail*/info*/change*/adjustment*/need*/matter*/support/modific*,
    have/has/with any? question*/concern*/trouble/problem*/issue*, help/assist you? with anything,
    need anything, need any? more
""")
"""Help beyond the matter in hand."""
SATISFIED = Phrases("""
    that/this be? all/everything/it for? today/you?, that/this help/helps/helpful,
    that/this answer* your _, clear,
    cover*/resolve*/sort*/address* everything/it/that for? you? today?
""")
"""Ends a question that asks whether the matter is finished."""
LATER = Phrases("""
    future, later, tomorrow, contact us, ever, anytime, any time, change your mind,
    need any? help/assistance/us/me/support, how it goes,
    does/do not arrive/receive/see/hear/show/appear/get, run into, notice, arrives,
    once it/the/your/they, when it/the/your/they, after it/the/your/delivery, anything, else,
    once/after i/we/verified/verification
""")
"""In a condition, shows that it is about another day."""
EXTRA = Phrases("also, as well, instead, in addition, additionally, too, while you are here")

# What a statement does.

FAREWELL = Phrases("""
    goodbye, bye, take care,
    have a/an _? _? day/evening/night/weekend/trip/flight/one/week/journey/time/holiday/stay,
    safe travels, cheers, glad that/it/this _? worked/helped/trick/did, you are _? welcome,
    my pleasure, enjoy, all the best, _? regards,
    thank/thanks you? for choosing/shopping/flying/banking, glad i/we could, bon voyage,
    thank/thanks you? for travel*ing/contacting/being/calling us/with, sorry i could not do/be
""")
DONE = Phrases("""
    done, all set/sorted, sorted, on its/their/the way, gone/went through, is/are complete/in place,
    has/have been, i/we have? _ed, i/we have? sent/paid/made/set/put/reset/frozen/given/taken/left,
    is/are/was/were cancel*ed/refunded/updated/changed/booked/confirmed,
    is/are/was/were submitted/processed/closed,
    is/are/was/were issued/credited/sent/paid/reset/frozen/removed/added,
    is/are/was/were unlocked/completed/resolved, is/are now/successfully, successfully, cancel*ed,
    refunded, is/are on/off/live/active
""")
NOT_OUR_WORK = Phrases("""
    not, cannot, no, never, be _ed, need, shipped, delivered, dispatched, flown, used, delayed,
    cancel*ed flight*, flight was, airline, if, whether, i/we noticed/wanted/tried/missed,
    you have done, been a/an, suspended, locked, exceeded, declined, can/could/will/would be/get,
    hope, error, mistake, prepared, drafted
""")
"""Shows that a past event is no report of finished work."""
PRELIMINARY = Phrases("""
    found, located, verified, authenticated, identified, checked, reviewed, looked, pulled, see,
    retrieved, identity, noted, understand, sorry to hear, got your/it/the, have your
""")
"""Work that only prepares the job."""
REFUSAL = Phrases("""
    cannot, unable, not _? able/possible/eligible/allowed/permitted/refundable, ineligible,
    does/do not allow/permit/qualify/meet, no way
""")
ACKNOWLEDGEMENT = Phrases("""
    thank/thanks, hello, hi, hey, good morning/afternoon/evening, welcome, sure, of course, ok,
    great, perfect, lovely, brilliant, right, understood, got it, no problem/worries,
    i see/understand, hmm, i am _? _? sorry, sorry, i apologi*, apologies, i appreciate, alright,
    excellent, wonderful, right you are
""")
FUTURE = Phrases("will, would, to be, can be, going to, is/are eligible, about to")
REQUIRED = Phrases("is/are/be needed/required/necessary, will do, would help, is/are enough")
YES_OR_NO = Phrases("yes, y n, reply/say/type/answer with? yes")
OPTION = Phrases("""
    option/options, choice, prefer*, decision, selection, proceed, rather, works/suits,
    go with/for
""")
NO_ALTERNATIVE = Phrases("no, not, refund any/the, charge any/the, anything, any other, have any")
"""After "or", names no second option."""
INFORMATION = Phrases("""
    a/an/the/some/any/more? _? guidance/instruction*/detail*/info*/explanation/list/breakdown/steps,
    a/an/the? _? quote/estimate/overview/walkthrough/moment/minute, more time, help _ing
""")
OUTCOME = Phrases("""
    can/could/will be _ed, would, about to, will/would be/get/receive/go/cost/lose, you pay/get,
    cost/costs, is safe/fine/ok/possible/best to
""")
HANDED_OFF = Phrases("are being transferred, have been transferred, have transferred you")
MONEY = re.compile(r"[$\u20ac\u00a3] ?\d|\d\.\d\d\b")
AVAILABLE = Phrases("""
    feel free, do not hesitate, i/we am/are/will be? always? here, hope that/this/it, glad
""")
FINAL = Phrases("be undone/reversed/restored/recovered, undo/reverse")
"""With "cannot", warns of a change and refuses nothing."""
BRIEFLY = Phrases("""
    take/takes/be/need a/one _? moment/second/sec/minute/tick, take/takes _? _ seconds,
    right back, be long
""")
PREPARING = Phrases("""
    i/we/me will/can/would? _? _? _? ask/verify/authenticate/check/look/search/list/guide/pull,
    you/call/chat on hold, through security, call/chat/conversation _? _? recorded
""")
"""In the sentence before "Is that OK?", shows that no change is meant."""
ASKING = Phrases("""
    please provide/confirm/send/share/tell, your confirmation/consent/approval/decision, up to you,
    your call, waiting, awaiting, let me know, tell me, to proceed/continue, need your,
    need from you
""")
"""In a statement, shows that it may be a request."""
PICKING = Phrases("to choose/pick/select/book/make/take")
"""After "which", shows that the things are on offer and not yet the user's."""
UNSPECIFIED = Phrases("""
    one/any/either of these/those/the, any change*, these/those/other options,
    try a? different/another/other
""")
"""Makes a choice of a yes/no question, as a yes would not say what to do."""
AWAITS_YES = Phrases("""
    give/drop/send/have/get me/us? the/your/a _? goahead/nod/ok/approval/consent/permission/say-so,
    give/drop/send/have/get me/us? the/your/a green light, give/drop/send me/us a thumbs up,
    you say so/yes/go, say the word, yes/ok/nod/goahead/up from you, tell me/us to proceed/go/do,
    missing/need/left/remains/takes is your/a ok/yes/approval/confirmation/consent/goahead,
    wait/waiting for/on your ok/yes/approval/confirmation/consent/goahead, to that effect,
    await*/pending your ok/yes/approval/confirmation/consent/goahead, yes to confirm/proceed,
    subject to your approval/confirmation/consent/agreement, and your yes/ok/approval/goahead,
    you are happy/content/ok/fine/good/comfortable for me/us to, your explicit confirmation :,
    you are happy/content/ok/fine/good/comfortable to proceed/continue/go, and approve/authori*e,
    you are happy/content/ok/fine/good/comfortable with that/this/it/those/these,
    whenever you are/feel ready, ready when you are, reply/type/press _ to confirm/proceed,
    reply/type/press with? 1 to
""")
"""Anywhere in a sentence, asks for a yes."""
AFTERWARDS = Phrases("""
    ask/asking for/you, for your _? confirmation/approval before any*, summar*, thank*, received,
    not, no need, without, next time, future, change your mind, since/because/as you,
    anything else/more/further
""")
"""Shows that the yes is not wanted now."""
UNDER_WAY = Phrases("""
    patience while/as, not be much? longer/long, almost/nearly there/done/finished, in a queue,
    still checking/looking/working/searching/loading/running, moving on, back with you, back in a,
    allow me a, in a moment/second/sec/minute, is running/loading/underway,
    another _ _? _? minutes/seconds
""")
"""In a statement, shows that the agent is at work."""
BEFORE_WORK = Phrases("""
    before i/we proceed/cancel/process/submit/book/charge/refund/send/make/do/continue,
    before i/we go ahead
""")
"""Shows that the job is still to do, whatever else the sentence asks."""
NO_ACTION = Phrases("be sorry/grateful/sad/glad, revisit, reconsider")
FAREWELL_ACTION = Phrases("""
    ending/closing this/the/our chat/conversation/session,
    end/close this/the/our chat/conversation/session
""")
REPORT_BACK = Phrases("""
    let me know once/when/after/how/what, and/then let me know,
    once/when/after _ _ _? _? _? _? let me know
""")
"""Shows that the agent waits to hear how a step went."""
RESULT = Phrases("let me know if/whether it/that/this works/worked/helps/helped/fixes/resolves")
"""The same, even beside an offer of more help."""
ANOTHER_DAY = Phrases("day/days/week/weeks/month/months/tomorrow, when/once it/the/your/they")
"""Shows that what the agent will do is not for the user to wait for."""
DESK_VERB = Phrases("""
    renew, book, pay, settle, submit, apply, activate, send, file, reserve, schedule, reschedule,
    waive, grant, install, enable, disable, suspend, withdraw, move, ship, sign off
""")
"""At the start of a question, a verb and no noun, as in "Renew at that price?"."""
DESK_WORK = Phrases("""
    open*, book*, order*, issu*, rais*, fil*e, filing, schedul*, reschedul*, arrang*, submit*,
    creat*, set*, plac*, request*, appl*, process*, start*, initiat*, lodg*, log, regist*, ship*,
    dispatch*, send*, resend*, pay*, credit*, waiv*, reserv*, mov*, grant*, assign*, install*,
    reboot*, restart*, activat*, enabl*, disabl*, lock*, suspend*, renew*, report*, trac*e, mark*,
    withdraw*, claim*, ticket*, label, card, cover*, access, licen*, password, pickup, collection,
    repair*, seat*, bag*, room*, flight*, insurance, plan, discount*, delivery, appointment,
    check/sign/put/log you
""")
"""With `CHANGE`, the words of an action that needs no particular object to be one."""
