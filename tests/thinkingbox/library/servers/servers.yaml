servers:
  lending:
    type: mcp-process
    command: ["{python}", "-m", "lending.server"]
  desk:
    type: mcp-process
    command: ["{python}", "servers/desk.py"]
    env: {DESK_HOURS: "9 to 5"}
