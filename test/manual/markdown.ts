// As much Markdown as the manual uses.
const FENCED = /^([ >]*)(`{3,}|~{3,})(.*)\n([^]*?)^[ >]*\2[`~]* *$/gm;

export function blocksOf(text: string) {
  return [...text.matchAll(FENCED)].map(([, indent, , info, code]) => {
    const [language, marker] = info.trim().split(/\s+(.*)/);
    return { language, marker, code: code.replace(new RegExp(`^${indent}`, "gm"), "") };
  });
}

const proseOf = (text: string) => text.replace(FENCED, "");

export const spansOf = (text: string) => [...proseOf(text).matchAll(/`([^`]+)`/g)].map(([, span]) => span);

export const linksOf = (text: string) =>
  [...proseOf(text).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link);

/** As GitHub makes them, but without the numbers that it gives to repeated headings. */
export const anchorsOf = (text: string) =>
  [...proseOf(text).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
