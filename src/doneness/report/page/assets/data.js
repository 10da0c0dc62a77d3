// The index of tasks, and the compressed packs that follow this script in the file.

export const run = JSON.parse(document.getElementById("index").textContent);

const parsed = new Promise((resolve) => {
  if (document.readyState === "loading") addEventListener("DOMContentLoaded", resolve);
  else resolve();
});

export async function unpack(number) {
  const find = () => document.getElementById(`pack-${number}`);
  // A pack is whole once the parser has gone past it.
  if (!find()?.nextSibling) await parsed;
  const bytes = Uint8Array.from(atob(find().textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

/** A task's attempts by key, with their texts put back in place of the texts' numbers. */
export async function attemptsAt(task) {
  const { attempts, texts } = await unpack(task.pack);
  for (const attempt of Object.values(attempts)) {
    attempt.said = texts[attempt.said];
    for (const change of [...attempt.changes, ...attempt.undone]) {
      change.fields = change.fields.map(([name, before, after, ignored]) => (
        { name, before: texts[before], after: texts[after], ignored }
      ));
    }
    let calls = 0;
    for (const step of attempt.steps) {
      step.text = texts[step.text];
      if (step.kind !== "call") continue;
      step.number = ++calls;
      step.reply = texts[step.reply];
      step.arguments = step.arguments.map(([name, value]) => [name, texts[value]]);
    }
  }
  return attempts;
}
