import { graphlib, layout } from "@dagrejs/dagre";
import { colorsOf, TEXT_COLOR, type Graph, type GraphNode } from "./graph";

interface Point {
  x: number;
  y: number;
}
type Box = Point & { width: number; height: number };

const [HEIGHT, PADDING, MARGIN, ARROW] = [50, 16, 24, 8];
// Text cannot be measured here, so these are generous average widths of one character, in pixels.
const [NAME_LETTER, DETAIL_LETTER] = [8.6, 6.6];
const LINE_COLOR = "#6e7781";

export function toSvg({ nodes, edges }: Graph): string {
  const graph = new graphlib.Graph();
  graph.setGraph({ rankdir: "LR", nodesep: 18, edgesep: 14, ranksep: 56, marginx: MARGIN, marginy: MARGIN });
  for (const node of nodes) graph.setNode(node.id, { width: widthOf(node), height: HEIGHT });
  for (const { from, to } of edges) graph.setEdge(from, to, {});
  if (nodes.length > 0) layout(graph);

  // Every box is as wide as its column, so that no arrow passes behind a wider neighbour.
  const placed = (id: string): Box => graph.node(id) as Box;
  const columns = new Map<number, number>();
  for (const { x, width } of nodes.map(({ id }) => placed(id))) columns.set(x, Math.max(width, columns.get(x) ?? 0));
  const across = ({ x, y }: Point): Point[] =>
    [-1, 1].map((side) => ({ x: x + (side * (columns.get(x) ?? 0)) / 2, y }));

  const arrows = edges.map(({ from, to }) => {
    const { points } = graph.edge(from, to) as { points: Point[] };
    const passed = points.filter(({ x }) => columns.has(x) && x > placed(from).x && x < placed(to).x);
    return arrow([placed(from), ...passed, placed(to)].flatMap(across).slice(1, -1));
  });
  const boxes = nodes.map((node) => box(node, { ...placed(node.id), width: columns.get(placed(node.id).x) ?? 0 }));
  const size = graph.graph() as Partial<Box>;
  const [width, height] = [Math.ceil(size.width ?? 2 * MARGIN), Math.ceil(size.height ?? 2 * MARGIN)];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="Helvetica, Arial, sans-serif" text-anchor="middle">`,
    "  <title>What depends on what. Each arrow points at what comes later.</title>",
    // A white background keeps the picture readable on a dark page.
    `  <rect x="0.5" y="0.5" width="${width - 1}" height="${height - 1}" rx="10" fill="#ffffff" stroke="#d1d9e0"/>`,
    ...[...arrows, ...boxes].flat().map((line) => `  ${line}`),
    "</svg>",
  ].join("\n");
}

function widthOf({ name, detail }: GraphNode): number {
  return 2 * Math.ceil(Math.max(name.length * NAME_LETTER, detail.length * DETAIL_LETTER) / 2 + PADDING);
}

/** Draws an arrow as a curve that is horizontal at each of the points. */
function arrow(points: Point[]): string[] {
  const { x, y } = points.at(-1) ?? { x: 0, y: 0 };
  const path = [...points.slice(0, -1), { x: x - ARROW, y }].map((to, index, all) => {
    const from = all[index - 1];
    const middle = from && (from.x + to.x) / 2;
    return from ? `C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}` : `M${to.x} ${to.y}`;
  });
  return [
    `<path d="${path.join(" ")}" fill="none" stroke="${LINE_COLOR}" stroke-width="1.4"/>`,
    `<path d="M${x} ${y} l-${ARROW} -4 v8 z" fill="${LINE_COLOR}"/>`,
  ];
}

function box({ kind, name, detail }: GraphNode, { x, y, width, height }: Box): string[] {
  const { fill, stroke } = colorsOf(kind);
  return [
    `<rect x="${x - width / 2}" y="${y - height / 2}" width="${width}" height="${height}" rx="8" fill="${fill}" stroke="${stroke}"/>`,
    `<text x="${x}" y="${y - 3}" font-size="14" font-weight="bold" fill="${TEXT_COLOR}">${escaped(name)}</text>`,
    `<text x="${x}" y="${y + 14}" font-size="12" fill="#59636e">${escaped(detail)}</text>`,
  ];
}

function escaped(text: string): string {
  return text.replace(/\p{Cc}/gu, " ").replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}
