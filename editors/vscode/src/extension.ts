// Starts the language server, and keeps the visible boxes tinted.

import { type ExtensionContext, type TextDocument, languages, window, workspace } from "vscode";
import { LanguageClient, SemanticTokensRequest } from "vscode-languageclient/node";
import { Tint } from "./tint";

const DOCUMENTS = ["php", "python"].flatMap((language) => ["file", "untitled"].map((scheme) => ({ language, scheme })));
/** How long typing must pause before boxes are looked for again, in milliseconds. */
const PAUSE = 50;

let client: LanguageClient | undefined;

function newClient(context: ExtensionContext): LanguageClient {
  // VS Code withholds an untrusted workspace's setting, and a relative path must not reach into one either.
  const command = workspace.getConfiguration("creole").get<string>("path") || "creole";
  const cwd = (workspace.isTrusted && workspace.workspaceFolders?.[0]?.uri.fsPath) || context.extensionPath;
  return new LanguageClient("creole", "Creole", { command, args: ["lsp"], options: { cwd } }, {
    documentSelector: DOCUMENTS,
    // The tokens only drive the tint. As colours they would hide the grammar's, and displace other extensions' tokens.
    middleware: { provideDocumentSemanticTokens: () => null },
  });
}

async function retint(tint: Tint, document: TextDocument): Promise<void> {
  const [version, running] = [document.version, client];
  if (!running?.isRunning() || languages.match(DOCUMENTS, document) === 0) {
    return;
  }
  const textDocument = running.code2ProtocolConverter.asTextDocumentIdentifier(document);
  const tokens = await running.sendRequest(SemanticTokensRequest.type, { textDocument }).catch(() => null);
  for (const editor of window.visibleTextEditors) {
    if (editor.document === document && document.version === version) {
      tint.apply(editor, tokens?.data ?? []);
    }
  }
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) {
    await client.dispose();
  }
}

export function activate(context: ExtensionContext): void {
  const tint = new Tint();
  let timer: NodeJS.Timeout | undefined;
  const retintSoon = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => window.visibleTextEditors.forEach(({ document }) => retint(tint, document)), PAUSE);
  };
  let started = Promise.resolve();
  const restart = (): void => {
    started = started.then(deactivate).then(() => (client = newClient(context)).start()).then(retintSoon, () => {
      window.showErrorMessage("Creole's language server did not start. Put `creole` on PATH, or set `creole.path`.");
    });
  };
  context.subscriptions.push(
    tint,
    window.onDidChangeVisibleTextEditors(retintSoon),
    workspace.onDidChangeTextDocument(({ document }) => languages.match(DOCUMENTS, document) > 0 && retintSoon()),
    workspace.onDidOpenTextDocument(retintSoon),
    workspace.onDidGrantWorkspaceTrust(restart),
    workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("creole.path") && restart()),
  );
  restart();
}
