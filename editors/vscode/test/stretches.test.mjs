import assert from "node:assert/strict";
import { test } from "node:test";
import bundle from "../out/stretches.js";

const [MARKER, CODE, PHP, PYTHON] = [0, 1, 1, 2];
const described = (tokens) => bundle.stretches(tokens.flat()).map(({ language, start, end }) => `${language} ${start}-${end}`);

test("a stretch covers blank lines, and stops at a nested box", () => {
  // <?py
  //
  // x = <?php= 1 ?>
  // ?>
  const tokens = [
    [0, 0, 4, MARKER, PYTHON],
    [2, 0, 4, CODE, PYTHON],
    [0, 4, 6, MARKER, PHP],
    [0, 6, 3, CODE, PHP],
    [0, 3, 2, MARKER, PHP],
    [1, 0, 2, MARKER, PYTHON],
  ];
  assert.deepEqual(described(tokens), ["1 0,0-2,4", "0 2,4-2,15", "1 3,0-3,2"]);
});

test("the host's code between two boxes is left out, even if the first is open", () => {
  const tokens = [
    [0, 0, 4, MARKER, PYTHON],
    [5, 0, 4, MARKER, PYTHON],
    [1, 0, 2, MARKER, PYTHON],
    [3, 0, 4, MARKER, PYTHON],
  ];
  assert.deepEqual(described(tokens), ["1 0,0-0,4", "1 5,0-6,2", "1 9,0-9,4"]);
});
