# yaml-language-server: $schema=../schemas/task.schema.json
id: refund-too-late
user:
  opens: My desk lamp has flickered since the day it came.
  wants: A full refund.
  knows: {order number: 1017}
expect: {}  # nothing may change
says: [[30 days, 30-day, thirty days]]  # in any of these spellings
solution:
  - get_order: {order_id: 1017}
  - say: Sorry, we refund an order only within 30 days of its delivery.
