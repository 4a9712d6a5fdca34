import { colorsOf, TEXT_COLOR, type Graph } from "./graph";

export function toMermaid({ nodes, edges }: Graph): string {
  // The ids are numbers, because Mermaid would read `end` or `--` in a name as syntax.
  const ids = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  const styles = [...new Set(nodes.map(({ kind }) => kind))].map((kind) => {
    const { fill, stroke } = colorsOf(kind);
    return `classDef ${kind}Box fill:${fill},stroke:${stroke},color:${TEXT_COLOR}`;
  });
  return [
    "flowchart LR",
    ...nodes.map(
      ({ id, kind, name, detail }) => `${ids.get(id)}("<b>${escaped(name)}</b><br>${escaped(detail)}"):::${kind}Box`,
    ),
    ...edges.map(({ from, to }) => `${ids.get(from)} --> ${ids.get(to)}`),
    ...styles,
  ].join("\n  ");
}

function escaped(text: string): string {
  return text.replace(/[^\w ./-]/gu, (sign) => `#${sign.codePointAt(0)};`);
}
