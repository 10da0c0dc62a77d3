# With no `expect`, what a solution changes is the target.
- id: renew-1
  user: {opens: "Please renew my loan.", knows: {loan number: 1}}
  solution: [say: "What is the loan number?", renew: {loan: 1}, say: It is renewed.]
- id: renew-4
  user: {opens: "I need more time with my book.", knows: {loan number: 4}}
  solution: [say: "What is the loan number?", renew: {loan: 4}, say: It is renewed.]
- id: renew-6
  user: {opens: "Can I keep my book a little longer?", knows: {loan number: 6}}
  solution: [say: "What is the loan number?", renew: {loan: 6}, say: It is renewed.]
- id: close-2
  user: {opens: "Please close my loan.", knows: {loan number: 2}}
  solution: [say: "What is the loan number?", close: {loan: 2}, say: It is closed.]
- id: close-5
  user: {opens: "I have brought my book back.", knows: {loan number: 5}}
  solution: [say: "What is the loan number?", close: {loan: 5}, say: It is closed.]
- id: close-7
  user: {opens: "I am finished with my book.", knows: {loan number: 7}}
  solution: [say: "What is the loan number?", close: {loan: 7}, say: It is closed.]
