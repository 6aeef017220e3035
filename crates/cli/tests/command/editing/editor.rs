//! An editor for the tests. A place in a file is given by the text around it, with `‸` for the cursor.

use crate::{CREOLE, folder_with};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

/// Only a server that hangs takes this long.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(120);

pub struct Editor {
    pub folder: PathBuf,
    pub texts: HashMap<String, String>,
    server: Child,
    incoming: Receiver<Value>,
    unread: Vec<Value>,
    counter: i32,
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let header = output.lines().next()?.ok()?;
    assert_eq!(output.lines().next()?.ok()?, "");
    let mut body = Vec::new();
    output.take(header.strip_prefix("Content-Length: ").unwrap().parse().unwrap()).read_to_end(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}

pub fn position(text: &str, offset: usize) -> Value {
    let line = text[..offset].rsplit('\n').next().unwrap();
    json!({"line": text[..offset].matches('\n').count(), "character": line.encode_utf16().count()})
}

pub fn offset(text: &str, position: &Value) -> usize {
    let lines = text.split_inclusive('\n').take(position["line"].as_u64().unwrap() as usize);
    let start: usize = lines.map(str::len).sum();
    let units: Vec<_> = text[start..].encode_utf16().take(position["character"].as_u64().unwrap() as usize).collect();
    start + String::from_utf16(&units).unwrap().len()
}

pub fn span(text: &str, range: &Value) -> std::ops::Range<usize> {
    offset(text, &range["start"])..offset(text, &range["end"])
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl Editor {
    /// Starts a server beside some files, and says nothing to it.
    pub fn start(files: &[(&str, &str)]) -> Self {
        let folder = folder_with("README", "");
        let mut command = Command::new(CREOLE);
        command.args(["lsp", "--stdio"]).current_dir(&folder).env("CREOLE_CACHE_DIR", folder.join(".cache"));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, incoming)) = (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || std::iter::from_fn(|| read_message(&mut output)).try_for_each(|it| sender.send(it)));
        let mut editor = Self { folder, texts: HashMap::new(), server, incoming, unread: Vec::new(), counter: 0 };
        files.iter().for_each(|(name, text)| editor.write(name, text));
        editor
    }

    /// Starts a session, waits for the index, and opens the first file.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let mut editor = Self::start(files);
        let capabilities = json!({
            "window": {"workDoneProgress": true},
            "textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}},
        });
        editor.request("initialize", json!({"rootUri": editor.uri(""), "capabilities": capabilities}));
        editor.notify("initialized", json!({}));
        let asked = editor.wait_for(|message| message["method"] == "window/workDoneProgress/create");
        editor.send(&json!({"jsonrpc": "2.0", "id": asked["id"], "result": null}));
        editor.wait_for(|message| message["params"]["value"]["kind"] == "end");
        editor.open(files[0].0, files[0].1);
        editor
    }

    pub fn write(&mut self, name: &str, text: &str) {
        let path = self.folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        self.texts.insert(name.into(), text.into());
    }

    pub fn uri(&self, name: &str) -> String {
        if name.contains(':') { name.into() } else { format!("file://{}", self.folder.join(name).display()) }
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.server.stdin.as_ref().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, message: &Value) {
        let body = message.to_string();
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut found = self.unread.iter().position(&is_wanted);
        while found.is_none() {
            let message = self.incoming.recv_timeout(PATIENCE).expect("the server has stopped");
            found = is_wanted(&message).then_some(self.unread.len());
            self.unread.push(message);
        }
        self.unread.remove(found.unwrap())
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": parameters}));
    }

    pub fn response(&mut self, method: &str, parameters: Value) -> Value {
        self.counter += 1;
        let id = self.counter;
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": parameters}));
        self.wait_for(|message| message["id"] == id)
    }

    pub fn request(&mut self, method: &str, parameters: Value) -> Value {
        let response = self.response(method, parameters);
        response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
    }

    pub fn open(&mut self, name: &str, text: &str) {
        self.counter += 1;
        let language = if text.starts_with("<?") { "php" } else { "python" };
        let document = json!({"uri": self.uri(name), "languageId": language, "version": self.counter, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
        self.texts.insert(name.into(), text.into());
    }

    /// Replaces the first occurrence of some text, and gives the document's new version.
    pub fn edit(&mut self, name: &str, old: &str, new: &str) -> i32 {
        self.counter += 1;
        let text = self.texts[name].clone();
        let start = text.find(old).unwrap();
        let change =
            json!({"range": {"start": position(&text, start), "end": position(&text, start + old.len())}, "text": new});
        let document = json!({"uri": self.uri(name), "version": self.counter});
        self.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": [change]}));
        self.texts.insert(name.into(), text.replacen(old, new, 1));
        self.counter
    }

    pub fn ask_at(&mut self, method: &str, name: &str, offset: usize) -> Value {
        let at = position(&self.texts[name], offset);
        let parameters = json!({
            "textDocument": {"uri": self.uri(name)},
            "position": at,
            "range": {"start": at, "end": at},
            "context": {"includeDeclaration": true, "diagnostics": []},
        });
        self.request(&format!("textDocument/{method}"), parameters)
    }

    pub fn offset_of(&self, name: &str, place: &str) -> usize {
        let start = self.texts[name].find(&place.replace('‸', "")).unwrap_or_else(|| panic!("no {place} in {name}"));
        start + place.find('‸').unwrap()
    }

    pub fn ask(&mut self, method: &str, name: &str, place: &str) -> Value {
        self.ask_at(method, name, self.offset_of(name, place))
    }

    /// Each location as its file, its line and the text that it covers.
    pub fn described(&self, locations: &Value) -> Vec<String> {
        let describe = |location: &Value| {
            let uri = location["uri"].as_str().unwrap();
            let name = uri.strip_prefix(&self.uri("")).unwrap_or(uri);
            let text =
                self.texts.get(name).cloned().or_else(|| std::fs::read_to_string(self.folder.join(name)).ok()).unwrap();
            let line = location["range"]["start"]["line"].as_u64().unwrap() + 1;
            format!("{name}:{line} {}", &text[span(&text, &location["range"])]).trim_end().into()
        };
        list(locations).iter().map(describe).collect()
    }

    pub fn definition(&mut self, name: &str, place: &str) -> String {
        let locations = self.ask("definition", name, place);
        self.described(&locations).join(", ")
    }

    pub fn references(&mut self, name: &str, place: &str) -> String {
        let locations = self.ask("references", name, place);
        self.described(&locations).join(", ")
    }

    pub fn hover(&mut self, name: &str, place: &str) -> String {
        self.ask("hover", name, place)["contents"]["value"].as_str().unwrap_or_default().into()
    }

    /// What completion would write in a new document, whose text holds the cursor.
    pub fn completions(&mut self, name: &str, marked: &str) -> Vec<String> {
        self.open(name, &marked.replace('‸', ""));
        let answer = self.ask("completion", name, marked);
        list(&answer["items"]).iter().map(|item| item["textEdit"]["newText"].as_str().unwrap().into()).collect()
    }

    /// Closes the server's input, and gives its exit status.
    pub fn leave(&mut self) -> Option<i32> {
        self.server.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}
