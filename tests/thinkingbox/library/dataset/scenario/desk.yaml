world_state:
  desk: {rooms: [oak]}
tools:
  - name: hours
    direct_response: "We are open {hours}."
  - name: book_room
    override_description: Reserve a room.
    override_arg_description: {room: The name on its door.}
  - name: notices
  - name: power_cut
