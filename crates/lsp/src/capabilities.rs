//! What the editor and the server tell each other at the start.

use crate::answers;
use lsp_types::{MarkupKind, Url};
use serde_json::{Value, json};
use std::path::PathBuf;

/// What the server needs to know of an editor. It is read leniently, since a part that is not understood is no reason
/// to refuse the editor.
pub struct Editor {
    pub roots: Vec<PathBuf>,
    pub hover_format: MarkupKind,
    pub nests_symbols: bool,
    pub shows_progress: bool,
    pub watches_files: bool,
}

impl Editor {
    pub fn new(parameters: &Value) -> Self {
        let capabilities = &parameters["capabilities"];
        let has = |pointer| capabilities.pointer(pointer) == Some(&Value::Bool(true));
        let folders = parameters["workspaceFolders"].as_array().filter(|folders| !folders.is_empty());
        let uris =
            folders.map_or(vec![&parameters["rootUri"]], |all| all.iter().map(|folder| &folder["uri"]).collect());
        let formats = capabilities["textDocument"]["hover"]["contentFormat"].as_array();
        let takes_markdown = formats.is_none_or(|formats| formats.contains(&"markdown".into()));
        Self {
            roots: uris.iter().filter_map(|uri| Url::parse(uri.as_str()?).ok()?.to_file_path().ok()).collect(),
            hover_format: if takes_markdown { MarkupKind::Markdown } else { MarkupKind::PlainText },
            nests_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            shows_progress: has("/window/workDoneProgress"),
            watches_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
        }
    }
}

pub fn of_server() -> Value {
    json!({
        "serverInfo": {"name": "creole", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "textDocumentSync": {"openClose": true, "change": lsp_types::TextDocumentSyncKind::INCREMENTAL},
            "definitionProvider": true,
            "referencesProvider": true,
            "hoverProvider": true,
            "completionProvider": {"triggerCharacters": ["$", ">", ":", ".", "\\"]},
            "documentSymbolProvider": true,
            "semanticTokensProvider": {"legend": answers::boxes::legend(), "full": true},
            "codeActionProvider": {"codeActionKinds": [lsp_types::CodeActionKind::REFACTOR]},
            "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
        },
    })
}
