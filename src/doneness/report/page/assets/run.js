// The views of one run.
import { start } from "./shell.js";
import { taskView } from "./task.js";
import { tasksView } from "./tasks.js";

start(async (query) => {
  if ("task" in query) return taskView(query);
  return "show" in query ? tasksView(query) : null;
});
