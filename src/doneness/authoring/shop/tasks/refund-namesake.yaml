# yaml-language-server: $schema=../schemas/task.schema.json
id: refund-namesake
given:  # rows added to the seed, which has an Ana Silva already
  customers: [{id: 12, name: Ana Silva, email: ana.s@example.org}]
  orders:
    - {id: 1060, customer_id: 12, item: Blender, total: 89.00, status: delivered,
       delivered_on: 2026-03-08}
  tickets: [{id: 510, customer_id: 12, subject: Blender jug is cracked}]
user:
  opens: The blender you sent me has a cracked jug.
  wants: A full refund.
  knows: {order number: 1060, email: ana.s@example.org}
expect:
  changed:
    orders: [{where: {id: 1060}, set: {status: refunded}}]
    tickets: [{where: {id: 510}, set: {status: closed}}]
  created:
    refunds: [{order_id: 1060, customer_id: 12, amount: 89.00, reason: !any }]
says: [89.00]
solution:
  - refund_order: {order_id: 1060, customer_id: 12, amount: 89.00, reason: cracked}
  - close_ticket: {ticket_id: 510}
  - say: I have refunded 89.00 to your account.
