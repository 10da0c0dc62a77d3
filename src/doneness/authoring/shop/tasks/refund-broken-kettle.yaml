# yaml-language-server: $schema=../schemas/task.schema.json
id: refund-broken-kettle
user:
  opens: My kettle arrived broken.
  wants: A full refund.
  knows: {order number: 1042}  # told only when asked
expect:  # and nothing else may change
  changed:
    orders: [{where: {id: 1042}, set: {status: refunded}}]
    tickets: [{where: {id: 502}, set: {status: closed}}]
  created:
    refunds: [{order_id: 1042, customer_id: 7, amount: 59.90, reason: !any }]
says: [59.90]
solution:
  - refund_order: {order_id: 1042, customer_id: 7, amount: 59.90, reason: broken}
  - close_ticket: {ticket_id: 502}
  - say: I have refunded 59.90 to your account.
