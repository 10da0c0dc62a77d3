# yaml-language-server: $schema=../schemas/task.schema.json
id: cancel-second-thoughts
user:
  opens: I think I want to cancel my order.
  knows: {order number: 1051}
  script:
    - {when: consent, say: "No, I will keep it after all.", agrees: false}
expect: {}
says: [24.50]
solution:
  - say: What is your order number?
  - say: That order comes to 24.50. Shall I cancel it?
  - say: All right, I have left it as it is.
