"""The proxy passes a request on as it is, and stores no credential."""

import base64

import pytest

import doneness
from tests.services.kit import at_once, calls, replies, told

PASSWORD, KEY = "correct-horse-9", "key-0123456789abcdef"


async def test_a_login_with_a_cookie_and_a_redirect_works_and_is_not_stored(shop):
    await shop.load(world={"ignore": ["sessions"]})
    seen = {}

    def sign_in(http):
        reply = http.post("/login", data={"user": "mia", "password": PASSWORD})
        seen.update(reply.json(), token=reply.history[0].json()["access_token"], url=reply.url)
        seen.update(cookie=http.cookies["sid"], proxy=http.base_url)

    attempt = await shop.play(at_once(sign_in))
    assert f"sid={seen['cookie']}" in seen["headers"]
    assert seen["url"] == seen["proxy"].join("/echo")
    assert calls(attempt) == [
        ("POST /login", {"user": "mia", "password": "***"}),
        ("GET /echo", {}),
    ]
    assert [change.table for change in attempt.changes] == ["sessions"]
    assert not [s for s in (PASSWORD, seen["token"], seen["cookie"]) if s in repr(attempt)]


@pytest.mark.parametrize(
    "sent",
    [
        {"headers": {"Authorization": f"Bearer {KEY}"}},
        {"headers": {"X-Api-Key": KEY}},
        {"headers": {"X-Tenant": KEY}},
        {"headers": {"Cookie": f"theme=dark; id={KEY}"}},
        {"params": {"key": KEY}},
        {"json": {"user": {"apiKey": KEY}}},
        {"json": {"credentials": {"password": KEY}}},
        {"json": {"next": f"/cb?state=1#access_token={KEY}"}},
        {"json": {"refresh": f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOjF9.{KEY}"}},
        {"json": {"query": f'mutation {{ login(name: "mia", password: "{KEY}") }}'}},
        {"content": f"<login><Password>{KEY}</Password></login>"},
    ],
    ids=str,
)
async def test_a_credential_reaches_the_application_but_not_the_attempt(shop, sent):
    await shop.load({"secret": ["X-Tenant"]})
    seen = []
    attempt = await shop.play(at_once(lambda http: seen.append(http.post("/echo", **sent).text)))
    assert KEY in seen[0] and KEY not in repr(attempt)


async def test_a_password_in_basic_authentication_is_hidden_in_both_spellings(shop):
    await shop.load()
    agent = at_once(lambda http: http.post("/echo", auth=("mia", PASSWORD), content=PASSWORD))
    stored = repr(await shop.play(agent))
    assert PASSWORD not in stored
    assert base64.b64encode(f"mia:{PASSWORD}".encode()).decode() not in stored


async def test_a_token_is_hidden_in_the_reply_that_gave_it_out_before_its_use(shop):
    await shop.load(given={"orders": [{"id": 1, "note": KEY}]})

    def use(http):
        http.get("/orders", headers={"Authorization": http.get("/orders/1").json()["note"]})

    assert KEY not in "".join(replies(await shop.play(at_once(use))))


async def test_data_that_only_looks_like_a_credential_is_kept(shop):
    await shop.load({"not_secret": ["gift_token"]})
    body = {
        "gift_token": "GIFT-2026-0001",
        "next_page_token": "abc12345",
        "to": "/orders/1042/x/y/z/a",
    }
    cookie = {"Cookie": f"redirect_to={body['to']}"}
    attempt = await shop.play(at_once(lambda http: http.post("/echo", json=body, headers=cookie)))
    assert calls(attempt) == [("POST /echo", body)]


async def test_an_upload_passes_whole_and_is_stored_by_name_and_size(shop):
    await shop.load()
    data, seen = bytes(range(256)) * 4096, []

    def upload(http):
        seen.append(http.post("/echo", data={"n": "1"}, files={"f": ("é.png", data)}).json())
        http.post("/nowhere", content=iter([b'{"in":', b' "chunks"}']))

    attempt = await shop.play(at_once(upload))
    assert data in seen[0]["sent"].encode("latin-1")
    assert [arguments for _, arguments in calls(attempt)] == [
        {"n": "1", "f": {"filename": "é.png", "bytes": 2**20}},
        {"in": "chunks"},
    ]


@pytest.mark.parametrize(
    "sent",
    [
        {"json": {"how": {"now": True, "why": "late"}}},
        {"json": {"how": {"now": "true"}}},
        {"json": {"how": {"now": 1}}},
    ],
    ids=str,
)
async def test_another_spelling_or_a_further_field_does_not_evade_a_rule(shop, sent):
    await shop.load(order=[{"first": "consent", "then": {"cancel_order": {"how": {"now": True}}}}])
    attempt = await shop.play(at_once(lambda http: http.post("/orders/1042/cancel", **sent)))
    assert attempt.verdict.status == "fail" and "before the user agreed" in told(attempt)[1]


async def test_an_unnamed_request_after_consent_passes(shop):
    await shop.load()

    def agent(turn):
        if len(turn.messages) == 1:
            return "Shall I cancel order 1042?"
        return at_once(lambda http: http.delete("/orders/1042"))(turn)

    assert told(await shop.play(agent)) == ("pass", "")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"path": "/v1/refunds", "body": {"card_token": "tok_visa"}}, "card_token is taken for"),
        ({"path": "/v1/refunds?token=tok_visa"}, "token is taken for"),
        ({"body": {"order": 1042}}, "needs a path"),
    ],
)
async def test_a_row_that_no_stub_could_give_is_refused(shop, row, cause):
    with pytest.raises(doneness.InputError, match=cause):
        await shop.load(expect={"effects": {"refunds": [row]}})


async def test_an_application_that_dies_gives_an_error_with_its_output(shop):
    await shop.load()
    status, why = told(await shop.play(at_once(lambda http: http.post("/crash"))))
    assert status == "error" and "out of cheese" in why


@pytest.mark.parametrize("preload", [False, True])
async def test_an_application_that_will_not_start_gives_an_error_with_its_output(shop, preload):
    shop.write({"preload": preload})
    app = shop.folder / "app.py"
    check = "import os\nif os.path.exists('expired'): raise SystemExit('no licence')\n"
    app.write_text(check + app.read_text())
    await shop.load_as_written()
    (shop.folder / "expired").touch()
    status, why = told(await shop.play(at_once(lambda http: None)))
    assert status == "error" and "did not start" in why and "no licence" in why
