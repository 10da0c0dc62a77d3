from .phrases import mentions as mentions, plain as plain
