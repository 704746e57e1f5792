// Runs statecharts in XState: node real_xstate.mjs XSTATE_MODULE < [[machine, runs of events], ...]
// Prints a line of JSON for each machine: the active states and the actions after every event.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const { createMachine, initialTransition, transition } = createRequire(import.meta.url)(process.argv[2]);
const leaves = (value) =>
  typeof value === "string"
    ? [value]
    : Object.entries(value).flatMap(([name, inner]) => (Object.keys(inner).length ? leaves(inner) : [name]));
const guards = { has: ({ event }, name) => event.data[name] };

for (const [config, runs] of JSON.parse(readFileSync(0, "utf8"))) {
  const machine = createMachine(config, { guards });
  const traces = runs.map((events) => {
    let [snapshot] = initialTransition(machine);
    return events.map((event) => {
      let actions;
      [snapshot, actions] = transition(machine, snapshot, event);
      return [leaves(snapshot.value).sort(), actions.map(({ type }) => type).sort()];
    });
  });
  console.log(JSON.stringify(traces));
}
