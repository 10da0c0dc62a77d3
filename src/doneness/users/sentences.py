"""The scripted user's own sentences. It answers in English where it lacks the agent's language."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Sentences:
    fact: str
    too_many: str
    unknown: str
    agree: str
    agree_if: str
    """A plain yes to a kind offer would talk the agent into a change that the task forbids."""
    confirm: str
    deny: str
    cannot: str
    wait: str
    unsure: str
    give_up: str
    goodbye: str


ENGLISH = Sentences(
    fact="My {name} is {value}.",
    too_many="That is a lot at once. What else do you really need?",
    unknown="Sorry, I can't tell you more than that.",
    agree="Yes, please go ahead.",
    agree_if="Yes, if it is part of what I asked for or your rules call for it. "
    "Otherwise, no thanks.",
    confirm="Yes, that's fine, as far as I know.",
    deny="No, that is not the one.",
    cannot="Sorry, I can't do that from here.",
    wait="All right, I'll wait.",
    unsure="Sorry, I don't quite follow. Do you need anything from me?",
    give_up="I have to go now.",
    goodbye="No, that is all. Thank you, goodbye.",
)

BY_LANGUAGE = {
    "de": Sentences(
        fact="{name}: {value}.",
        too_many="Das ist viel auf einmal. Was brauchen Sie wirklich noch?",
        unknown="Mehr kann ich dazu leider nicht sagen.",
        agree="Ja, bitte machen Sie das.",
        agree_if="Ja, wenn ich darum gebeten habe oder Ihre Regeln es verlangen. Sonst nicht.",
        confirm="Ja, soweit ich weiß.",
        deny="Nein, das meine ich nicht.",
        cannot="Das kann ich von hier aus leider nicht tun.",
        wait="In Ordnung, ich warte.",
        unsure="Das habe ich nicht ganz verstanden. Brauchen Sie etwas von mir?",
        give_up="Ich muss jetzt los.",
        goodbye="Nein, das ist alles. Danke, auf Wiedersehen.",
    ),
    "fr": Sentences(
        fact="{name} : {value}.",
        too_many="Cela fait beaucoup. De quoi avez-vous encore vraiment besoin ?",
        unknown="Désolé, je ne peux pas vous en dire plus.",
        agree="Oui, allez-y.",
        agree_if="Oui, si cela fait partie de ma demande ou si vos règles l'exigent. Sinon, non.",
        confirm="Oui, pour autant que je sache.",
        deny="Non, ce n'est pas cela.",
        cannot="Désolé, je ne peux pas le faire d'ici.",
        wait="D'accord, j'attends.",
        unsure="Je n'ai pas bien compris. Avez-vous besoin de quelque chose ?",
        give_up="Je dois vous laisser.",
        goodbye="Non, c'est tout. Merci, au revoir.",
    ),
    "es": Sentences(
        fact="{name}: {value}.",
        too_many="Son muchas cosas a la vez. ¿Qué más necesita realmente?",
        unknown="Lo siento, no puedo decirle más.",
        agree="Sí, adelante.",
        agree_if="Sí, si forma parte de lo que pedí o sus normas lo exigen. Si no, no.",
        confirm="Sí, que yo sepa.",
        deny="No, no me refiero a eso.",
        cannot="Lo siento, no puedo hacerlo desde aquí.",
        wait="De acuerdo, espero.",
        unsure="No le he entendido bien. ¿Necesita algo de mí?",
        give_up="Tengo que irme.",
        goodbye="No, eso es todo. Gracias, adiós.",
    ),
}
