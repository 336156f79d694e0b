// Prompts, paths and output are other people's text, and must stay text.

/** A label would draw "$(name)" as an icon. */
export function plainLabel(text: string): string {
  return text.replaceAll("$(", "\\$(");
}

/** MarkdownString.appendText would also make the spaces unbreakable, so that lines wrap inside words. */
export function plainMarkdown(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[!-/:-@[-`{-~]/g, "\\$&");
}

export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}
