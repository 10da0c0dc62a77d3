world_state:
  lending:
    sources:
      - {name: fines, snippets: ["Overdue fines\nA book that comes back late costs 20 cents a day."]}
      - {name: rooms, snippets: ["Study rooms\nMembers can reserve a quiet room for two hours."]}
      - {name: animals, snippets: ["Animals\nCats and dogs must stay outside the building."]}
tools: [scribble, print_slip, lend, check_offer, search_policy]
bot_instructions: "Current date and time: 2024-03-01T09:00:00Z"
tags: ["domain:lending"]
