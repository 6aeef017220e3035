//! Passes each request and notification to what handles it.

use crate::answers::{boxes, completion, hover, navigation, symbols};
use crate::capabilities::Editor;
use crate::documents::Documents;
use crate::resolve::Resolver;
use crate::transport::Client;
use crate::workspace::File;
use lsp_server::ErrorCode;
use lsp_types::notification::{self as note, Notification};
use lsp_types::request::{self, Request};
use lsp_types::{
    CodeActionKind, CompletionList, DocumentSymbolResponse, SemanticTokens, TextDocumentPositionParams, Url,
};
use serde_json::{Value, from_value};
use std::rc::Rc;

type Outcome = serde_json::Result<()>;

/// Whether the answer to a request may depend on other files.
pub fn needs_index(method: &str) -> bool {
    use request::{Completion, GotoDefinition, HoverRequest, References};
    [GotoDefinition::METHOD, References::METHOD, HoverRequest::METHOD, Completion::METHOD].contains(&method)
}

impl Documents {
    fn at<T>(
        &mut self,
        place: &TextDocumentPositionParams,
        answer: impl FnOnce(&Resolver<'_>, &Rc<File>, u32) -> Option<T>,
    ) -> Option<T> {
        let file = self.file(&place.text_document.uri)?;
        answer(&Resolver::new(&self.workspace), &file, file.text.offset(place.position))
    }

    /// Completion makes an outline of its own, so the document's need not be new.
    fn complete(&mut self, place: &TextDocumentPositionParams, is_triggered: bool) -> Option<CompletionList> {
        self.catch_up(Some(&place.text_document.uri));
        let document = self.open.get(&place.text_document.uri)?;
        let offset = document.text.offset(place.position);
        let list = completion::complete(&Resolver::new(&self.workspace), document, offset, is_triggered)?;
        Some(CompletionList { is_incomplete: list.is_incomplete || self.unfinished > 0, ..list })
    }

    fn symbols(&mut self, uri: &Url, editor: &Editor) -> Option<DocumentSymbolResponse> {
        let nested = symbols::nested(&*self.file(uri)?);
        Some(if editor.nests_symbols { nested.into() } else { symbols::flattened(nested, uri, None).into() })
    }

    pub fn answer(&mut self, client: &Client, editor: &Editor, id: &Value, method: &str, parameters: Value) -> Outcome {
        match method {
            request::GotoDefinition::METHOD => {
                client.answer(id, self.at(&from_value(parameters)?, navigation::definitions))
            }
            request::References::METHOD => {
                let declarations = parameters["context"]["includeDeclaration"] != false;
                let find =
                    |it: &Resolver<'_>, file: &Rc<File>, offset| navigation::references(it, file, offset, declarations);
                client.answer(id, self.at(&from_value(parameters)?, find));
            }
            request::HoverRequest::METHOD => {
                let (place, format) = (from_value(parameters)?, editor.hover_format.clone());
                client
                    .answer(id, self.at(&place, |resolver, file, offset| hover::hover(resolver, file, offset, format)));
            }
            request::Completion::METHOD => {
                let is_triggered = parameters["context"]["triggerCharacter"].is_string();
                client.answer(id, self.complete(&from_value(parameters)?, is_triggered));
            }
            request::DocumentSymbolRequest::METHOD => {
                let lsp_types::DocumentSymbolParams { text_document, .. } = from_value(parameters)?;
                client.answer(id, self.symbols(&text_document.uri, editor));
            }
            request::SemanticTokensFullRequest::METHOD => {
                let lsp_types::SemanticTokensParams { text_document, .. } = from_value(parameters)?;
                let file = self.file(&text_document.uri);
                client.answer(id, file.map(|file| SemanticTokens { result_id: None, data: boxes::tokens(&file) }));
            }
            request::CodeActionRequest::METHOD => {
                let lsp_types::CodeActionParams { text_document, range, context, .. } = from_value(parameters)?;
                let is_wanted = context.only.is_none_or(|kinds| kinds.contains(&CodeActionKind::REFACTOR));
                let file = self.file(&text_document.uri).filter(|_| is_wanted);
                let is_asked_for = context.trigger_kind != Some(lsp_types::CodeActionTriggerKind::AUTOMATIC);
                let action = file.and_then(|it| boxes::insertion(&it, it.text.offset(range.start), is_asked_for));
                client.answer(id, Vec::from_iter(action));
            }
            _ => client.refuse(id, ErrorCode::MethodNotFound, &format!("there is no method {method:?}")),
        }
        Ok(())
    }

    pub fn take_note(&mut self, method: &str, parameters: Value) -> Outcome {
        match method {
            note::DidOpenTextDocument::METHOD => {
                self.open(from_value::<lsp_types::DidOpenTextDocumentParams>(parameters)?.text_document);
            }
            note::DidChangeTextDocument::METHOD => self.change(from_value(parameters)?),
            note::DidCloseTextDocument::METHOD => {
                self.close(&from_value::<lsp_types::DidCloseTextDocumentParams>(parameters)?.text_document.uri);
            }
            note::DidChangeWatchedFiles::METHOD => {
                let lsp_types::DidChangeWatchedFilesParams { changes } = from_value(parameters)?;
                changes.iter().flat_map(|change| change.uri.to_file_path()).for_each(|path| self.changed_on_disk(path));
            }
            note::DidChangeWorkspaceFolders::METHOD => {
                let lsp_types::DidChangeWorkspaceFoldersParams { event } = from_value(parameters)?;
                event.removed.iter().flat_map(|folder| folder.uri.to_file_path()).for_each(|it| self.remove_root(&it));
                event.added.iter().flat_map(|folder| folder.uri.to_file_path()).for_each(|it| self.add_root(it));
            }
            _ => {}
        }
        Ok(())
    }
}
