//! Publishes the findings of `creole check` for open documents, away from the thread that answers.

use crate::text::Text;
use crate::transport::Client;
use creole_check::{Checker, Finding};
use lsp_types::notification::PublishDiagnostics;
use lsp_types::{Diagnostic, DiagnosticSeverity, NumberOrString, PublishDiagnosticsParams, Url};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;

pub struct Snapshot {
    pub uri: Url,
    pub version: i32,
    pub source: String,
}

pub enum Change {
    /// A file, or something under a root, is new on disk or has changed there.
    Disk(PathBuf),
    /// A file is no longer part of the workspace.
    Removed(PathBuf),
    Edited(PathBuf, Snapshot),
    Closed(PathBuf),
}

struct Open {
    snapshot: Snapshot,
    /// Whether the checker has yet to see this version.
    is_new: bool,
    /// What was last published for this version.
    published: Option<Vec<Finding>>,
}

struct Checking {
    checker: Checker,
    client: Client,
    open: BTreeMap<PathBuf, Open>,
    unread: BTreeSet<PathBuf>,
    /// The documents to check, the one last edited first.
    stale: VecDeque<PathBuf>,
}

fn diagnostic(text: &Text, finding: &Finding) -> Diagnostic {
    Diagnostic {
        range: text.range(finding.span),
        severity: Some(DiagnosticSeverity::ERROR),
        code: Some(NumberOrString::String(finding.rule.into())),
        source: Some("creole".into()),
        message: finding.message.clone(),
        ..Diagnostic::default()
    }
}

impl Checking {
    fn apply(&mut self, change: Change) {
        let mut first = self.stale.front().cloned();
        match change {
            Change::Disk(path) | Change::Removed(path) if self.open.contains_key(&path) => return,
            Change::Disk(path) => {
                self.checker.remove(&path);
                self.unread.insert(path);
            }
            Change::Removed(path) => {
                self.checker.remove(&path);
                self.unread.remove(&path);
            }
            Change::Edited(path, snapshot) => {
                self.open.insert(path.clone(), Open { snapshot, is_new: true, published: None });
                first = Some(path);
            }
            Change::Closed(path) => {
                self.checker.remove(&path);
                let Some(Open { snapshot, .. }) = self.open.remove(&path) else { return };
                self.client.notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(snapshot.uri, Vec::new(), None));
            }
        }
        // Any change may change what is wrong in every document.
        self.stale =
            first.iter().chain(self.open.keys().filter(|&path| Some(path) != first.as_ref())).cloned().collect();
    }

    /// Gives the checker what has changed since the last check.
    fn catch_up(&mut self) {
        for (path, open) in self.open.iter_mut().filter(|(_, open)| open.is_new) {
            self.checker.set_source(path, open.snapshot.source.clone().into_bytes());
            open.is_new = false;
        }
        if !self.unread.is_empty() {
            self.checker.add_trees(&Vec::from_iter(std::mem::take(&mut self.unread)));
        }
    }

    fn check(&mut self, path: &Path) {
        let Some(Open { snapshot, published, .. }) = self.open.get_mut(path) else { return };
        let findings = self.checker.findings(path);
        if published.as_ref() != Some(&findings) {
            let text = Text::new(snapshot.source.clone());
            let diagnostics = findings.iter().map(|finding| diagnostic(&text, finding)).collect();
            let parameters = PublishDiagnosticsParams::new(snapshot.uri.clone(), diagnostics, Some(snapshot.version));
            self.client.notify::<PublishDiagnostics>(parameters);
            *published = Some(findings);
        }
    }
}

/// Takes in every change that is waiting before each check, so that no work is spent on text that is out of date.
pub fn check(changes: &Receiver<Change>, client: Client) -> Option<()> {
    let (open, unread, stale) = Default::default();
    let mut checking = Checking { checker: Checker::new()?, client, open, unread, stale };
    loop {
        changes.try_iter().for_each(|change| checking.apply(change));
        checking.catch_up();
        match checking.stale.pop_front() {
            Some(path) => checking.check(&path),
            None => checking.apply(changes.recv().ok()?),
        }
    }
}
