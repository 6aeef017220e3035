//! The life of a session, and bad input.

use super::editor::Editor;
use serde_json::{Value, json};

#[test]
fn a_session_begins_and_ends_in_order() {
    let mut editor = Editor::start(&[("a.php", "<?php class A { function f() {} }")]);
    assert_eq!(editor.response("textDocument/hover", json!({}))["error"]["code"], -32002);
    let answer = editor.request("initialize", json!({"rootUri": null, "capabilities": {}}));
    assert_eq!(answer["capabilities"]["semanticTokensProvider"]["legend"]["tokenTypes"], json!(["macro", "box"]));
    assert_eq!(editor.response("initialize", json!({}))["error"]["code"], -32600);
    let flat = editor.ask_at("documentSymbol", "a.php", 0);
    assert_eq!((&flat[1]["name"], &flat[1]["containerName"]), (&json!("f"), &json!("A")));
    assert_eq!(editor.request("shutdown", Value::Null), Value::Null);
    assert_eq!(editor.response("textDocument/hover", json!({}))["error"]["code"], -32600);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.leave(), Some(0));
}

#[test]
fn an_editor_that_goes_away_ends_the_server() {
    let mut editor = Editor::start(&[]);
    editor.send_bytes(b"Content-Length: 50\r\n\r\n{");
    assert_eq!(editor.leave(), Some(1));
}

#[test]
fn malformed_messages_are_refused_and_the_next_is_answered() {
    let mut editor = Editor::with(&[("a.php", "<?php function f() {} f();")]);
    let framed = |body: &[u8]| [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat();
    for (bytes, code) in [
        (framed(b"{not json"), Some(-32700)),
        (framed(b""), Some(-32700)),
        (framed(b"\"\xFF\xFE\""), Some(-32700)),
        (framed("[".repeat(100_000).as_bytes()), Some(-32700)),
        (framed(b"[]"), Some(-32600)),
        (framed(b"7"), Some(-32600)),
        (framed(br#"{"id": {}, "method": "shutdown"}"#), Some(-32600)),
        (framed(br#"{"id": "a", "method": 3}"#), Some(-32600)),
        (framed(br#"{"id": "b", "method": "nothing"}"#), Some(-32601)),
        (framed(br#"{"id": "c", "method": "textDocument/hover", "params": [1]}"#), Some(-32602)),
        (framed(br#"{"method": "textDocument/didOpen", "params": {"textDocument": 1}}"#), None),
        (framed(br#"{"id": "never asked", "result": 1}"#), None),
        (b"Content-Length: many\r\n\r\n{}".into(), Some(-32700)),
        (b"Content-Length: -1\r\n\r\n{}".into(), Some(-32700)),
        (b"Content-Length: 99999999999999\r\n\r\n{}".into(), Some(-32700)),
        (b"Content-Length: 3\r\n\r\n{\"a\": 1}".into(), Some(-32700)),
        (b"Content-Length: 5000\r\n\r\n{}".into(), Some(-32700)),
        (b"Content-Type: none\r\n\r\n{}\0\xFF".into(), None),
    ] {
        editor.send_bytes(&bytes);
        assert_eq!(editor.definition("a.php", "‸f();"), "a.php:1 f", "after {}", bytes.escape_ascii());
        if let Some(code) = code {
            assert_eq!(
                editor.wait_for(|it| it["error"].is_object())["error"]["code"],
                code,
                "{}",
                bytes.escape_ascii()
            );
        }
    }
}

#[test]
fn places_outside_a_document_are_harmless() {
    let mut editor = Editor::with(&[("a.php", "<?php function f() {} '😀';")]);
    let (far, inside_a_pair) =
        (json!({"line": 4294967295_u32, "character": 4294967295_u32}), json!({"line": 0, "character": 24}));
    for (name, position) in [("a.php", &far), ("a.php", &inside_a_pair), ("missing.php", &far), ("other:thing", &far)] {
        let place = json!({"textDocument": {"uri": editor.uri(name)}, "position": position});
        assert_eq!(editor.request("textDocument/definition", place), Value::Null);
    }
    let changes = json!([{"range": {"start": far, "end": inside_a_pair}, "text": "'; f();"}]);
    let document = json!({"uri": editor.uri("a.php"), "version": 9});
    editor.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": changes}));
    editor.texts.insert("a.php".into(), "<?php function f() {} ''; f();".into());
    assert_eq!(editor.definition("a.php", "‸f();"), "a.php:1 f");
}
