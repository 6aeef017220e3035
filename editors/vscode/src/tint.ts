// Tints the background of boxes.

import { Range, type TextEditor, type TextEditorDecorationType, ThemeColor, window } from "vscode";
import { stretches } from "./stretches";

interface Shades {
  text: TextEditorDecorationType;
  lines: TextEditorDecorationType;
}

export class Tint {
  /** In the order of the server's modifiers. */
  private readonly shades: Shades[] = ["php", "python"].map((language) => {
    const backgroundColor = new ThemeColor(`creole.${language}BoxBackground`);
    return {
      text: window.createTextEditorDecorationType({ backgroundColor }),
      lines: window.createTextEditorDecorationType({ backgroundColor, isWholeLine: true }),
    };
  });

  /** A line that holds nothing but one box's code is tinted from edge to edge. */
  apply(editor: TextEditor, tokens: ArrayLike<number>): void {
    const ranges = this.shades.map(() => ({ text: [] as Range[], lines: [] as Range[] }));
    for (const { language, start, end } of stretches(tokens)) {
      const stretch = new Range(...start, ...end);
      for (let number = start[0]; number <= end[0]; number++) {
        const line = editor.document.lineAt(number);
        const part = stretch.intersection(line.range) ?? line.range;
        const isFirst = part.start.character <= line.firstNonWhitespaceCharacterIndex;
        const isWhole = isFirst && part.end.isEqual(line.range.end);
        ranges[language][isWhole ? "lines" : "text"].push(part);
      }
    }
    this.shades.forEach(({ text, lines }, language) => {
      editor.setDecorations(text, ranges[language].text);
      editor.setDecorations(lines, ranges[language].lines);
    });
  }

  dispose(): void {
    this.shades.forEach(({ text, lines }) => [text, lines].forEach((shade) => shade.dispose()));
  }
}
