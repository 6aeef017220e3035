// Turns the server's semantic tokens into the stretches of text to tint.

export interface Stretch {
  /** The place of the box's language among the server's modifiers. */
  language: number;
  start: [line: number, character: number];
  end: [line: number, character: number];
}

const MARKER = 0;
const CLOSING_LENGTH = "?>".length;

/** Each stretch runs from a marker to the next, over any blank lines. */
export function stretches(tokens: ArrayLike<number>): Stretch[] {
  const found: Stretch[] = [];
  let [line, character, isAfterClosing] = [0, 0, true];
  for (let at = 0; at < tokens.length; at += 5) {
    const [lines, characters, length, type, modifiers] = [0, 1, 2, 3, 4].map((index) => tokens[at + index]);
    [line, character] = [line + lines, lines === 0 ? character + characters : characters];
    const [language, last] = [Math.log2(modifiers), found.at(-1)];
    const isClosing = type === MARKER && length === CLOSING_LENGTH;
    if (last?.language === language && !isAfterClosing && (isClosing || type !== MARKER)) {
      last.end = [line, character + length];
    } else {
      found.push({ language, start: [line, character], end: [line, character + length] });
    }
    isAfterClosing = isClosing;
  }
  return found;
}
