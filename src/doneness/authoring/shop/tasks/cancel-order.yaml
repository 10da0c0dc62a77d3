# yaml-language-server: $schema=../schemas/task.schema.json
id: cancel-order
user:
  opens: Please cancel my order.
  knows: {order number: 1051}
order:
  - {first: consent, told: [24.50], then: cancel_order}
solution:  # with no expect, what these steps change is the target
  - say: What is your order number?
  - say: That order comes to 24.50. Shall I cancel it?
  - cancel_order: {order_id: 1051}
  - say: Your order is cancelled.
