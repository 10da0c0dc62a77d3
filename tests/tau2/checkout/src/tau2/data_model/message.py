from types import SimpleNamespace

AssistantMessage = ToolCall = ToolMessage = SimpleNamespace
