"""Python imports this as it starts under libfaketime, whose version 0.9.10 breaks `time.sleep`."""

import select
import time


def sleep(seconds: float, /) -> None:
    select.select([], [], [], seconds)


time.sleep = sleep  # type: ignore[assignment]
