// The views of a ranking.
import { movesView } from "./moves.js";
import { start } from "./shell.js";

start(async (query) => ("a" in query || "b" in query || "show" in query ? movesView(query) : null));
