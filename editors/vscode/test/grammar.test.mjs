// The injections, on top of real grammars for PHP and Python.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";

const require = createRequire(import.meta.url);
const { INITIAL, Registry } = require("vscode-textmate");
const oniguruma = require("vscode-oniguruma");

const injections = require("../package.json").contributes.grammars;
const paths = {
  "source.php": "tm-grammars/grammars/php.json",
  "source.python": "tm-grammars/grammars/python.json",
  ...Object.fromEntries(injections.map(({ scopeName, path }) => [scopeName, `../${path}`])),
};
const onigLib = oniguruma.loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"))).then(() => oniguruma);
const loadGrammar = async (scope) => (scope in paths ? JSON.parse(readFileSync(require.resolve(paths[scope]))) : null);
const getInjections = (scope) => injections.filter((it) => it.injectTo.includes(scope)).map((it) => it.scopeName);
const [injected, plain] = [new Registry({ onigLib, loadGrammar, getInjections }), new Registry({ onigLib, loadGrammar })];

async function tokenize(language, text, registry = injected) {
  const grammar = await registry.loadGrammar(`source.${language}`);
  let stack = INITIAL;
  return text.split("\n").flatMap((line) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, stack);
    stack = ruleStack;
    return tokens.map(({ startIndex, endIndex, scopes }) => ({ text: line.slice(startIndex, endIndex), scopes }));
  });
}

const boxesAround = ({ scopes }) => scopes.flatMap((scope) => scope.match(/^meta\.embedded\.box\.(\w+)/)?.[1] ?? []).join(" ");

// Each word such as `in_python_php` names the boxes that it stands in, and `outside` stands in none.
for (const [language, text] of [
  ["php", "<?py in_python ?> outside;"],
  ["php", "$a = <?py= in_python ?> + outside; f(1,<?py=in_python?>, outside);"],
  ["php", "function f($a) {\n  <?py\n  def g():\n    return in_python\n  ?>\n  return outside;\n}\noutside;"],
  ["php", "class A {\n  #[B] <?py\n  @staticmethod\n  def m(): in_python\n  ?>\n  const outside = 1;\n}"],
  ["php", "<?py import in_python ?> outside; <?py from a import in_python; b = '?>' + in_python ?> outside;"],
  ["php", "<?py\nx = 1\nimport in_python ?>\noutside;"],
  ["php", "<?py '?>' + \"\"\"\n?>\n\"\"\" + f'{in_python}?>' # ?>\nin_python ?> outside;"],
  ["php", "<?py= a.in_python ?> + outside + <?py= lambda: in_python ?> + outside + <?py= [a for a in in_python]?> + outside;"],
  ["php", "<?py= in_python + <?php= in_python_php . <?py= in_python_php_python ?> . in_python_php ?> + in_python ?> . outside;"],
  ["php", "'<?py ' . \"<?py {$a} <?py \" . outside; /* <?py */ outside; # <?py \noutside; echo <<<T\n<?py \nT;\noutside;"],
  ["php", "$a <?python . outside;"],
  ["python", "<?php in_php(); ?>\noutside"],
  ["python", "def f(a=<?php= in_php ?>, b=outside):\n    return g(<?php=in_php?>, k=<?php= in_php ?>)[<?php= in_php ?>].outside"],
  ["python", "class A:\n    <?php\n    function m() { if (1) { return in_php; } }\n    ?>\n    outside = 1"],
  ["python", "<?php echo '?>', /* ?> */ in_php; // ?>\noutside"],
  ["python", "<?php\nfunction f() {\n  <?py\n  in_php_python\n  ?>\n  in_php;\n}\n?>\noutside"],
  ["python", "'<?php ' + f'<?php {a} <?php ' + outside # <?php \n'''\n<?php \n'''\noutside"],
  ["python", "<?php= '<?php ' . <?py= '<?py ' + f'<?py {a}' + in_php_python ?> ?> + outside"],
]) {
  test(`boxes in ${language}: ${JSON.stringify(text)}`, async () => {
    const marks = /\b(?:outside|in_\w+)/g;
    const found = (await tokenize(language, text)).flatMap((token) => (token.text.match(marks) ?? []).map(() => boxesAround(token)));
    assert.deepEqual(found, text.match(marks).map((word) => word.split("_").slice(1).join(" ")));
  });
}

test("a box is highlighted in its own language", async () => {
  const scopeOf = (tokens, text) => tokens.find((token) => token.text === text).scopes.at(-1);
  const tokens = await tokenize("php", "echo <?py= len(<?php= $items ?>) if x else None ?>; <?py import json ?>");
  assert.equal(scopeOf(tokens, "<?py="), "punctuation.section.embedded.begin.python");
  assert.equal(scopeOf(tokens, "len"), "support.function.builtin.python");
  assert.equal(scopeOf(tokens, "items"), "variable.other.php");
  assert.equal(scopeOf(tokens, "None"), "constant.language.python");
  assert.equal(scopeOf(tokens, "import"), "keyword.control.import.python");
  assert.deepEqual(tokens.filter(({ scopes }) => scopes.some((scope) => scope.startsWith("invalid"))), []);
});

test("code without boxes is highlighted as before", async () => {
  for (const [language, text] of [
    ["php", "function f(?int $a): ?array { return $a < 1 ? [] : null; } // <?py"],
    ["python", "from a import b\ndef f(a): return a < 1 or '<?php '"],
  ]) {
    assert.deepEqual(await tokenize(language, text), await tokenize(language, text, plain));
  }
});
