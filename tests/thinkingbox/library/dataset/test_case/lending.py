from thinkingbox.common import Judge, TestContext

"""!
scenario: lending
user_context: You want to borrow books.
"""


def same_records(x):
    assert x.effects["lending"]["result_db_hash"] == x.effects["lending"]["golden_db_hash"]


def two_books(x: TestContext, judge: Judge):
    """!
    query: I would like both of these.
    init:
      lending:
        data_patch: {books: [{id: B3}]}
        golden_test_case:
          tool_interactions:
            - {tool: lend, parameters: {book_id: B1, fee: 1, remark: first}}
            - {tool: lend, parameters: {book_id: B3}}
            - {tool: print_slip, parameters: {loan_ids: "L-1,L-2"}}
    """
    same_records(x)


def due_date(x: TestContext, judge: Judge):
    """!
    query: When is this one due?
    tags: [rubric]
    init:
      lending:
        golden_test_case: {tool_interactions: [{tool: lend, parameters: {book_id: B2}}]}
        rubrics_yesno: ["Is a due date given?", "Is it polite?"]
    """
    same_records(x)
    for rubric in x.effects["lending"]["rubrics_yesno"]:
        assert judge.text_yesno(x.response, rubric)


def just_looking(x: TestContext, judge: Judge):
    """!
    query: I am only looking.
    init: {lending: {golden_test_case: {tool_interactions: []}}}
    """
    same_records(x)


def not_ready(x: TestContext, judge: Judge):
    """!
    query: Later.
    tags: [skip]
    """
    same_records(x)
