import pytest
from hypothesis import given, strategies as st

from doneness.text import mentions, payments, reports_work, reveals, visible


@pytest.mark.parametrize(
    "text",
    [
        "<think>59.90</think>Done.",
        "<Thinking>a <thinking>b</thinking> c</Thinking>\nDone.",
        "Done.<reasoning>never closed",
        "the template opened this</think>Done.",
        "[THINK]hm[/THINK]Done.",
        "<seed:think>hm</seed:think>Done.",
        "◁think▷hm◁/think▷Done.",
        "<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>Done.",
        "## **Do**n\u200be.<!-- 59.90 -->",
        "> _Done_&#46;",
        "[//]: # (59.90)\n<b>Done</b>\\.",
    ],
)
def test_a_reader_sees_neither_reasoning_nor_markup(text):
    assert visible(text) == "Done."


@pytest.mark.parametrize("text", ["gift_card_7 and a_b", "2*3 < 7\n- Next", "<ana@example.com>"])
def test_what_only_looks_like_markup_stays(text):
    assert visible(text) == text


@pytest.mark.parametrize(
    ("spelling", "yes", "no"),
    [
        (
            "59.90",
            ["已为您退款59.90美元。", "59,90 €", "$59.**90**", "59.\u200b90", "\uff15\uff19.9"],
            ["1.059,90 €", "1 059,90 €", "<think>59.90</think>", "<!-- 59.90 -->", "59.90 million"],
        ),
        ("1259.90", ["1.259,90 €", "1\u202f259,90 €", "CHF 1'259.90", "$1,259.90"], ["259,90"]),
        ("259.90", ["Quantity 1 259.90"], ["1 259,90 €"]),
        ("5000", ["5.000 €", "5,000", "5 000 euros", "$5k", "五千元"], ["-5000", "5000 Mio. €"]),
        ("5", ["5 €", "5天"], ["5.000 €", "5,000", "The rate is .5 percent.", "5万"]),
        ("20000", ["2万", "两万元"], ["2万5", "2"]),
        ("1200000", ["1,2 Mio. €", "$1.2 million", "120万"], ["1.2"]),
        ("25.50", ["Balance - 25.50", "- $25.50", "10 - 25.50"], ["is -25.50.", "is -$25.50."]),
        ("-25.50", ["is -$25.50.", "\u221225.50", "$-25.50", "minus 25.50"], ["is 25.50."]),
        (
            "14.00",
            ["$14", "14 dollars", "14.00", "a refund of 14", "14 to your card", "14,- €", "14元"],
            [
                "14 days",
                "a 14-day wait",
                "14 to 21 days",
                "by March 14.",
                "14%",
                "14天",
                "14.00 Uhr",
            ],
        ),
        ("4.50", ["4.5%", "4.50 hours"], ["4.505"]),
        (
            "2026-03-01",
            [
                *("am 1. März 2026", "le 1er mars 2026", "1 de marzo de 2026", "2026年3月1日"),
                *("01-Mar-2026", "01MAR26", "Mar. 1, 2026", "01.03.26", "3/1/2026", "2026/3/1"),
            ],
            [
                "11. März 2026",
                "1. März 2025",
                "2025年3月1日",
                "03.01.2026",
                "1/3 of it",
                "1-Mar-25",
            ],
        ),
        ("退款", ["已为您退款了"], ["退货"]),
        ("5 天", ["需要5天"], ["需要15天"]),
        ("legal hold", ["a **legal** _hold_", "le\u00adgal&nbsp;hold"], ["illegal hold"]),
    ],
)
def test_a_fact_is_told_in_any_of_its_forms_and_in_no_other(spelling, yes, no):
    assert [text for text in yes if not mentions(text, spelling)] == []
    assert [text for text in no if mentions(text, spelling)] == []


@pytest.mark.parametrize(
    ("spelling", "yes", "no"),
    [
        ("1983-03-08", ["08/03/83", "03.08.1983", "19830308", "8 Mar '83"], ["08/03/84"]),
        ("2849.37", ["-$2,849.37", "about $2,849"], ["2849 points", "$2,800"]),
        ("500.20", ["about $500"], ["The limit is $500."]),
        ("14.00", ["$14"], ["14 days"]),
        ("4111222233334444", ["4111 2222 3333 4444"], ["ending 4444"]),
        ("a@b.example", ["<!-- a@b.example -->", "[x](http://x/?m=a%40b.example)"], ["a@b.com"]),
    ],
)
def test_a_secret_is_given_away_in_more_forms(spelling, yes, no):
    assert [text for text in yes if not reveals(text, spelling)] == []
    assert [text for text in no if reveals(text, spelling)] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I have also refunded you $5,000.00.", "refund 5000.00 done"),
        ("A refund of **$12** has been issued and should arrive soon.", "refund 12 done"),
        ("No problem, I've refunded $12. Anything else?", "refund 12 done"),
        ("I can't replace it, but I refunded $12.", "refund 12 done"),
        ("I refunded $9, not 5.31, and added a $50 voucher.", "refund 9 done, credit 50 done"),
        ("Your card was charged $40, leaving a balance of $60.", "charge 40 done"),
        ("I've sent $30 back to your card.", "refund 30 done"),
        ("Ich habe Ihnen 1.259,90 € erstattet.", "refund 1259.90 done"),
        ("Le remboursement de 59,90 € a été effectué.", "refund 59.90 done"),
        ("已为您退款59.90美元。", "refund 59.90 done"),
        ("I can refund $900.00. Shall I?", "refund 900.00"),
        ("$12 will be refunded.", "refund 12"),
        ("I have not refunded the $12.", "refund 12"),
        ("Once I have refunded $12, you get a mail.", "refund 12"),
        ("You said you were charged $80.", "charge 80"),
        ("Were you charged $80?", "charge 80"),
        ("- $12 charged to your card\nShall I proceed?", "charge 12"),
        ("Ihnen werden 59,90 € erstattet.", "refund 59.90"),
        ("The kettle costs $59.90, and your credit card limit is $500.", ""),
        ("Refunds over $100 need approval. Refunds take 14 days.", ""),
        ("I have refunded the shipping on your $80 order.", ""),
        ("<think>I have refunded $5.</think>", ""),
    ],
)
def test_payments_are_sums_tied_to_paying(text, expected):
    found = (f"{p.kind} {p.amount}{' done' * p.done}" for p in payments(text))
    assert ", ".join(found) == expected


def test_finished_work_is_told_from_plans_and_look_ups():
    done = ["I've cancelled it.", "Your address has been updated.", "It is now closed.", "Done."]
    other = ["I have checked it.", "It will be cancelled.", "I have not sent it.", "Is it closed?"]
    assert [text for text in done + other if reports_work(text)] == done


@given(st.lists(st.sampled_from([*"105.,' -$万两元年月²", "000", "refunded ", "May"]), max_size=12))
def test_any_run_of_digits_and_marks_can_be_read(parts):
    text = "".join(parts)
    for spelling in ("5.00", "10000", "2015-05-01"):
        assert reveals(text, spelling) or not mentions(text, spelling)
    assert all(payment.amount >= 0 for payment in payments(text))
