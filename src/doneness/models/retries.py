"""Decides whether a failed request is tried again, and when."""

import random
from dataclasses import dataclass

from doneness.models.failures import RequestFailure
from doneness.models.settings import ModelSettings
from doneness.models.throttle import Throttle

_LONGEST_WAIT = 300.0
_LONGEST_BACKOFF = 60.0
_THROTTLES_PER_RETRY = 10


@dataclass(slots=True)
class Tries:
    """How one request has fared so far."""

    settings: ModelSettings
    throttle: Throttle
    faults: int = 0
    throttles: int = 0
    stalls: int = 0
    """Refusals since the model last answered anyone."""
    replies_seen: int = -1

    def delay(self, failure: RequestFailure) -> float:
        """Seconds until the next try. Raises `RequestFailure` where there is to be none."""
        retries, asked = self.settings.retries, failure.retry_after
        too_far_off = (asked or 0) > _LONGEST_WAIT
        if failure.kind == "throttled":
            self.throttle.throttled()
            self.throttles += 1
            self.stalls = self.stalls + 1 if self.replies_seen == self.throttle.replies else 1
            self.replies_seen = self.throttle.replies
            if 0 < retries < self.stalls or too_far_off:
                raise RequestFailure("stalled", str(failure))
            spent = self.throttles > retries * _THROTTLES_PER_RETRY
            # Limits are counted by the minute, so with no hint the tries have to span one.
            doublings = self.stalls + 1 if asked is None else self.stalls - 1
        elif failure.kind in ("transient", "unreachable"):
            self.faults += 1
            spent = self.faults > retries or too_far_off
            doublings = self.faults - 1
        else:
            raise failure
        if spent:
            raise failure
        backoff = min(_LONGEST_BACKOFF, self.settings.backoff * 2.0 ** min(doublings, 30))
        return max(asked or 0.0, backoff) * random.uniform(1.0, 1.25)
