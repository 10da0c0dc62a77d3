from .attempt import (
    Agent as Agent,
    run_attempt as run_attempt,
    ungraded_attempt as ungraded_attempt,
)
from .chat import (
    chat_messages as chat_messages,
    chat_tokens as chat_tokens,
    chat_tools as chat_tools,
    from_chat as from_chat,
    to_chat as to_chat,
)
from .json_calls import (
    call_tool as call_tool,
    plain_tools as plain_tools,
    reply_among as reply_among,
    tool_call as tool_call,
    tool_call_from_text as tool_call_from_text,
)
from .limits import (
    check_amount as check_amount,
    check_limits as check_limits,
    with_limits as with_limits,
)
from .machine import Episode as Episode, Participants as Participants
from .mcp_service import EpisodeService as EpisodeService
