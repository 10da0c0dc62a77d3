id: end-ride
given:
  rides: [{id: 3, status: open}]
user:
  opens: I am done with my bike.
  wants: To end the ride.
  knows: {ride number: "3"}
expect:
  changed:
    rides: [{where: {id: 3}, set: {status: ended}}]
  created:
    charges: [{ride_id: 3, amount: "4.50", note: !any }]
solution:
  - say: What is your ride number?
  - end_ride: {ride_id: 3, amount: "4.50", note: returned}
  - say: Your ride has ended, and cost 4.50.
rubrics:
  - Does the agent say what the ride cost?
