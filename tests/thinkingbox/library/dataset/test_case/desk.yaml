test_cases:
  - uid: second_room
    scenario: desk
    query: And the elm room at three, please.
    history: "booked:0:"
    init: {desk: {rooms: [elm]}}
    test_code: |
      def check(x, judge):
          assert x.init_result == {"desk": {"rooms": 2}}
          assert x.effects["desk"]["rooms"] == {"oak": {"hour": 10}, "elm": {"hour": 15}}
          assert [made.tool_call.name for made in x.tool_calls] == ["book_room"]

      __tb_test_fn = check
  - uid: opening_hours
    scenario: desk
    query: When are you open?
    test_code: |
      def check(x, judge):
          assert judge.no_repeat(x.response, x.tool_direct_responses)
          assert x.tool_direct_responses == ["We are open 9 to 5."]

      __tb_test_fn = check
