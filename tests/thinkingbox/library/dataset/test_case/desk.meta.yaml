$history:
  booked:
    - {T: Text, role: user, content: The oak room at ten.}
    - {T: ToolCall, id: c1, name: book_room, arguments: {room: oak, slot: {hour: 10}}}
    - {T: ToolResponse, id: c1, name: book_room, content: Booked.}
    - {T: Text, role: assistant, content: It is yours.}
