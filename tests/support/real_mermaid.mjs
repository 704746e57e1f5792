// What the real Mermaid makes of diagrams: node real_mermaid.mjs MERMAID_MODULE < texts.json
// Prints a line of JSON for each: its boxes and edges, or null if Mermaid rejects it.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const { default: mermaid } = await import(pathToFileURL(process.argv[2]));
for (const text of JSON.parse(readFileSync(0, "utf8"))) {
  const model = await mermaid.prepare(text).then((prepared) => prepared.parse.model, () => null);
  const drawn = model && {
    boxes: [
      ...model.states.map(({ id, kind, parent }) => [id, id, kind, parent ?? null]),
      ...model.regions.map(({ id, parent }) => [id, "", "region", parent]),
    ],
    edges: model.transitions.map(({ from, to, label }) => [from, to, label]),
  };
  console.log(JSON.stringify(drawn));
}
