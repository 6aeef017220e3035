// Bundles the extension, with the licences of the project and of the packages that go into it.

import { buildSync } from "esbuild";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";

const { metafile } = buildSync({
  entryPoints: ["src/extension.ts", "src/stretches.ts"],
  outdir: "out",
  bundle: true,
  minify: true,
  platform: "node",
  external: ["vscode"],
  metafile: true,
});
const packages = new Set(Object.keys(metafile.inputs).flatMap((path) => path.match(/^.*node_modules\/[^/]+/) ?? []));
const title = (folder) => folder.split("node_modules/").slice(1).pop() ?? "Creole";
const licences = ["../..", ...packages].flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `${title(folder)}\n\n${readFileSync(`${folder}/${name}`)}`),
);
writeFileSync("out/licenses.txt", licences.join("\n\n"));
