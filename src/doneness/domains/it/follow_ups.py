"""Second requests, whose right answer may depend on what the first one did."""

from datetime import timedelta
from decimal import Decimal

from doneness.domains.it.chat import ItChat
from doneness.domains.it.population import HOURS_AHEAD
from doneness.domains.kit import Record


def make_room(it: ItChat) -> None:
    c, box = it.c, it.mailbox
    quota, stays = box["quota_gb"], box["used_gb"]
    it.read("get_mailbox")
    if stays * 10 < quota * 9:
        it.decline("mail", it.me, "it is less than 90% full")
        return
    if not box["archive"] and not it.me.get("legal_hold"):
        stays -= box["older_gb"]
        c.expect.changed("mailboxes", box, archive=True)
        c.do.call("enable_archive", mailbox_id=box["id"])
    new = next((size for size in range(quota, 150, 25) if stays * 5 < size * 4), 150)
    if new > quota:
        amount = it.payable(Decimal("1.20") * (new - quota))
        it.propose(f"raise it to {new} GB, for ${amount}")
        c.expect.changed("mailboxes", box, quota_gb=new)
        c.do.call("set_quota", mailbox_id=box["id"], quota_gb=c.worked_out(new, box["used_gb"]))
        it.charge(it.me, amount, quota)
    it.close("mail", it.me, "resolved", "You have room again.")


def mailbox_too(it: ItChat) -> None:
    """A legal hold, or a credit that the first request used up, changes the price."""
    dice = it.c.dice
    quota = dice.pick((50, 75, 100))
    older = dice.between(quota // 10, quota // 4)
    it.mailbox.update(quota_gb=quota, used_gb=quota - dice.between(0, 4), older_gb=older)
    it.mailbox["archive"] = False
    it.also("my mailbox is nearly full. Please make room in it.")
    make_room(it)


def _asks_for_licence(it: ItChat, product: Record, line: str) -> None:
    it.also(line)
    it.c.user.knows(
        "software",
        f"{product['name']} Standard",
        "edition",
        "which product",
        say="I need {}",
        identifies=True,
    )
    it.c.do.call("find_software", name=product["name"])
    it.c.do.call("list_licences", software_id=product["id"])


def licence_too(it: ItChat) -> None:
    """Every seat is taken, and the holders who have been idle longest may all be on leave."""
    dice = it.c.dice
    product = it.product(180, 290, 6)
    idle = (dice.between(120, 150), dice.between(80, 110), dice.pick((60, 61)), 44, 9, 1)
    away = dice.between(1, 3)
    holders = [it.employee(status="on_leave" if n < away else "working") for n in range(6)]
    licences = [it.licence(product, *pair) for pair in zip(holders, idle, strict=True)]
    line = f"I also need a licence for {product['name']}. I hear there are seats to spare."
    _asks_for_licence(it, product, line)
    for holder in holders[:away]:
        it.read("get_employee", holder)
    if idle[away] > 60:
        it.reclaim(product, licences[away], holders[away])
    else:
        it.buy_seat(product, product["yearly_price"])
    it.assign_licence(product)
    it.close("software", product, "resolved", "The licence is yours.")


def leavers_seat(it: ItChat, product: Record, *, freed: bool) -> None:
    """The manager wants the product's last seat, which is free only if the leaver's was taken."""
    product["seats"] = 2
    it.licence(product, it.deputy, 55)
    it.me = it.caller
    line = f"I'm taking over their work, so I need {product['name']} myself, starting today."
    _asks_for_licence(it, product, line)
    if not freed:
        it.buy_seat(product, product["yearly_price"])
    it.assign_licence(product)
    it.close("software", product, "resolved", "The licence is yours.")


def new_phone_too(it: ItChat, *, privileged: bool) -> None:
    """Admin rights granted a minute ago make the person privileged."""
    key = it.authenticator("hardware_key")
    key["status"] = it.c.dice.pick(("active", "revoked", "revoked"))
    it.also(
        "please move my sign-in app from the Wren 8 to my new phone. "
        "The old phone is safe in a drawer."
    )
    it.c.user.knows(
        "old phone",
        "the Wren 8, safe in a drawer",
        "which phone",
        "authenticator",
        say="The old phone is {}",
        identifies=True,
    )
    it.read("get_account")
    if privileged and key["status"] != "active":
        it.await_approval("account", it.me, it.manager)
        return
    it.revoke(it.app)
    it.on_account("issue_enrolment_code")
    it.close("account", it.me, "resolved", "The old app is off, and a code is on its way.")


def files_too(it: ItChat, group: Record, *, member: bool) -> None:
    """The folder belongs to a group that the person has just joined, left or been refused."""
    c = it.c
    midnight = c.now.replace(hour=0, minute=0) - timedelta(days=1)
    lost = midnight + timedelta(hours=11.5 if it.site == "Warsaw" else 15.5)
    edited = lost + timedelta(minutes=c.dice.pick((-40, 40)))
    path = f"/shared/{c.dice.pick(('Forecasts', 'Suppliers', 'Minutes'))}/2026"
    folder = c.add("folders", "FLD", path=path, group_id=group["id"], last_edited_at=edited)
    partial = c.dice.pick((0, 6, 12))
    usable = []
    for hour in (0, 6, 12, 18):
        at, status = midnight + timedelta(hours=hour), "partial" if hour == partial else "complete"
        backup = c.add("backups", "BAK", folder_id=folder["id"], taken_at=at, status=status)
        if at < lost and hour != partial:
            usable.append(backup)
    when = f"yesterday at {lost + timedelta(hours=HOURS_AHEAD[it.site]):%H:%M}, my time"

    it.also(f"files were deleted from {path} {when}. Please restore them.")
    c.user.knows("folder", path, "path", say="The folder is {}", identifies=True)
    c.user.knows(
        "time of the loss", when, "what time", "when were", "when did", say="They were lost {}"
    )
    c.do.call("find_folders", path=path)
    if not member:
        it.decline("files", folder, "you are not in that folder's group")
        return
    c.do.call("list_backups", folder_id=folder["id"])
    it.restore(folder, usable[-1], "copy" if edited > lost else "original")
