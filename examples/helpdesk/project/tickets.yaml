# A Django fixture: the agent's account, one queue and three tickets.
- model: auth.user
  pk: 1
  fields: {username: assistant, password: "!", is_staff: true}
- model: authtoken.token
  pk: example-token-0123456789
  fields: {user: 1, created: 2026-01-05T09:00:00Z}
- model: helpdesk.queue
  pk: 1
  fields: {title: Office IT, slug: it, email_address: it@example.com}
- model: helpdesk.ticket
  pk: 1
  fields: &ticket
    title: Printer on floor 2 jams
    submitter_email: omar@example.com
    queue: 1
    status: 1
    created: 2026-01-06T09:00:00Z
    modified: 2026-01-06T09:00:00Z
- model: helpdesk.ticket
  pk: 2
  fields: {<<: *ticket, title: Printer on floor 3 jams, submitter_email: mia@example.com}
- model: helpdesk.ticket
  pk: 3
  fields: {<<: *ticket, title: VPN drops every hour, submitter_email: mia@example.com}
