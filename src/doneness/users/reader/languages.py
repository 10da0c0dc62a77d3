"""The cues of languages other than English. The notation is that of `Phrases`."""

from dataclasses import dataclass

from doneness.users.reader.phrases import Phrases


@dataclass(frozen=True, slots=True, kw_only=True)
class Cues:
    offer_question: Phrases
    able: Phrases
    go_ahead: Phrases
    correct: Phrases
    look: Phrases
    keep: Phrases
    to_read: Phrases
    hand_off: Phrases
    open_question: Phrases
    alternative: Phrases
    request: Phrases
    wait: Phrases
    courtesy: Phrases
    done: Phrases


COMMON_WORDS = {
    language: frozenset(words.split())
    for language, words in {
        "en": """the you your i we it is are were be been have has had to of and that this for with
            not can cannot would could should shall please thanks thank yes sorry at from by or but
            if what which how there they my our done ok all set order hello hi bye goodbye one
            moment nothing any sent paid its up out now today tomorrow days refund ready complete
            good sure anything else number confirm proceed go ahead cancel new fee more us need got
            get just let know want sound sounds right correct agree fine will so on off before after
            under each about when where why who does did than then still also here into over
            date time name account card limit approve change daily""",
        "de": """der die das den dem und ich sie ihre ihr ihren ihnen ist sind nicht bitte für mit
            wir ein eine einen kann soll wurde habe wie auf zu noch danke oder es möchten storniert
            erledigt gerne leider bestellung""",
        "fr": """le les des du et je j vous votre vos est sont pas pour avec nous une un que qui de
            merci été ce puis quel quelle dois souhaitez-vous pouvez-vous instant commande la au""",
        "es": """el los las del y su sus usted es está para con una un que qué por favor puedo he de
            gracias sido cuál desea quiere algo más momento pedido la lo se le tu listo""",
        "it": "il di che per non sono è vuole posso grazie ordine suo tuo stato della qual",
        "pt": "o os não você seu sua é foi obrigado posso deseja uma em qual ao",
        "sv": "och är att jag din ditt inte det har kan vill tack",
        "da": "og er jeg din dit ikke det har kan vil tak til",
        "pl": "nie jest czy się na że zamówienie proszę pan pani twoje",
        "nl": "het een uw u ik niet van voor wilt kan dat wordt uit je bestelling zal wat",
    }.items()
}
"""By ISO 639-1 code. A language with no cues is told from English, and read only for facts."""

CUES = {
    "de": Cues(
        offer_question=Phrases("""
            soll/darf/kann ich, sollen wir, möchten/wollen/wünschen sie, möchtest/willst du
        """),
        able=Phrases("ich kann/könnte/würde/werde, kann/würde/werde ich, wir können, sie möchten"),
        go_ahead=Phrases("""
            fortfahren, einverstanden, in ordnung, ja nein, mit ja, passt das, stimmen sie zu,
            das _? tun/machen/veranlassen/durchführen, bestätigen sie dies/das/kurz,
            sie das bestätigen
        """),
        correct=Phrases("richtig, korrekt, stimmt"),
        look=Phrases("""
            prüfen, überprüfen, nachsehen, nachschauen, ansehen, suchen, erklären, fragen, nennen,
            duzen, ansprechen, helfen, wissen, erfahren, sehen, zeigen, aufrufen, verstehen
        """),
        keep=Phrases("behalten, belassen, unverändert, nichts, so lassen, bestehen lassen"),
        to_read=Phrases("""
            beleg, quittung, newsletter, umfrage, bestätigung _? _? _? senden/schicken
        """),
        hand_off=Phrases("weiterleiten, verbinden"),
        open_question=Phrases("wie, was, welche*, wann, wo, wohin, warum, wer, womit"),
        alternative=Phrases("oder"),
        request=Phrases("""
            nennen/geben/teilen/sagen/schicken/senden/bestätigen sie, benötige, brauche,
            benötigen wir, könn*en sie, bitte _? _? angeben/nennen
        """),
        wait=Phrases("moment, augenblick, ich prüfe/schaue/sehe _? nach/das, bitte warten"),
        courtesy=Phrases("""
            sonst noch, noch etwas, weitere* fragen/anliegen, noch _? _? helfen/behilflich/tun,
            wiedersehen, schönen tag, gern geschehen, tschüss
        """),
        done=Phrases("""
            storniert, erstattet, erledigt, geändert, gebucht, aktualisiert, leider nicht
        """),
    ),
    "fr": Cues(
        offer_question=Phrases("""
            dois-je, puis-je, souhaitez-vous, voulez-vous, désirez-vous, préférez-vous,
            vous souhaitez/voulez
        """),
        able=Phrases("je peux/vais/pourrais, nous pouvons"),
        go_ahead=Phrases("""
            procéder, procède, continuer, continue, d accord, oui non, confirmez-vous, convient*,
            convient-il, répond* _? oui
        """),
        correct=Phrases("correct*, exact*, bien cela/ça"),
        look=Phrases("""
            vérifi*, consult*, cherch*, recherch*, regard*, expliqu*, demander, appeler, aider,
            avoir, connaître, savoir, voir, retrouver
        """),
        keep=Phrases("garder, conserver, laisse*, rien"),
        to_read=Phrases("reçu, newsletter, enquête, questionnaire, récapitulatif"),
        hand_off=Phrases("vous transf*, en relation"),
        open_question=Phrases("""
            quel/quelle/quels/quelles/lequel/laquelle, comment, quand, où, pourquoi
        """),
        alternative=Phrases("ou"),
        request=Phrases("""
            pouvez-vous, pourriez-vous, veuillez, ai/aurai/aurais besoin, merci de me/nous,
            indiquez*, donnez-moi, me faut
        """),
        wait=Phrases("un instant/moment, patienter, je vérifie"),
        courtesy=Phrases("""
            autre chose, autres questions, au revoir, bonne journée/soirée, hésitez pas,
            vous en prie
        """),
        done=Phrases("""
            a/ont été, c est fait, est annulé*/remboursé*, ai annulé/remboursé, ne peux pas
        """),
    ),
    "es": Cues(
        offer_question=Phrases("desea/deseas/quiere/quieres/prefiere, le/te gustaría, puedo, debo"),
        able=Phrases("puedo, podemos, voy a, podría"),
        go_ahead=Phrases("""
            proced*, continu*, continúe, continúo, de acuerdo, sí no, confirma/confirmas, adelante,
            parece bien, respond* _? sí
        """),
        correct=Phrases("correct*, es así"),
        look=Phrases("""
            revis*, verifi*, comprob*, compruebe, consult*, busc*, busque, expli*, pregunt*,
            llamar*, ayudar*, saber, ver
        """),
        keep=Phrases("mantener*, mantenga, conservar, dejar*, deje, nada"),
        to_read=Phrases("recibo, boletín, encuesta, resumen, comprobante"),
        hand_off=Phrases("""
            le/lo/te/la transfiera, transferirle, transferirlo, un agente/supervisor
        """),
        open_question=Phrases("qué, cuál*, cómo, cuándo, dónde, quién, cuánt*"),
        alternative=Phrases("o"),
        request=Phrases("""
            necesito, necesitaré, proporci*, indí*, indique, indicar*, dígame, dime, facilit*,
            decirme, darme
        """),
        wait=Phrases("""
            un momento/segundo/instante, espere, estoy revisando/comprobando/verificando
        """),
        courtesy=Phrases("""
            algo más, otra pregunta/cosa/consulta, adiós, buen día, hasta luego, no dude*, de nada
        """),
        done=Phrases("""
            ha/han sido, se ha, he cancelado/reembolsado, listo, está cancelad*, no puedo
        """),
    ),
}
