import { isMap, mapValues, type Value } from "../config/values";
import type { ChartSource } from "./types";

/** Other homes for all charts and images. */
export interface Mirror {
  charts?: string;
  images?: string;
}

/** Swaps an image's registry for the mirror, and keeps its path. */
export function mirrorImage(image: string, { images }: Mirror): string {
  if (images === undefined || image.startsWith(`${images}/`)) return image;
  const [first = "", ...rest] = image.split("/");
  const hasRegistry = rest.length > 0 && (/[.:]/.test(first) || first === "localhost");
  return `${images}/${hasRegistry ? rest.join("/") : rest.length > 0 ? image : `library/${image}`}`;
}

export function mirrorContainers<T extends Value>(value: T, mirror: Mirror): T {
  const visit = (item: Value, key?: string): Value => {
    if (Array.isArray(item)) return item.map((inner) => visit(inner, key));
    if (!isMap(item)) return item;
    const isContainer = key === "containers" || key === "initContainers";
    if (isContainer && typeof item.image === "string") return { ...item, image: mirrorImage(item.image, mirror) };
    return mapValues(item, visit);
  };
  return mirror.images === undefined ? value : (visit(value) as T);
}

export function mirrorChart(chart: ChartSource, { charts }: Mirror): ChartSource {
  if (charts === undefined || "path" in chart || chart.repository === undefined) return chart;
  return { ...chart, repository: charts.replace(/\/+$/, "") };
}
