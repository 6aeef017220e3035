//! The findings of `check`, as a document changes.

use super::editor::{Editor, list, span};
use serde_json::json;

/// Each finding in a version of a document, as its rule and the text that it covers.
fn findings(editor: &mut Editor, name: &str, version: i32) -> Vec<String> {
    let uri = editor.uri(name);
    let published = editor.wait_for(|it| it["params"]["uri"] == uri && it["params"]["version"] == version);
    let text = &editor.texts[name];
    let diagnostics = list(&published["params"]["diagnostics"]).iter();
    diagnostics.map(|it| format!("{} {}", it["code"].as_str().unwrap(), &text[span(text, &it["range"])])).collect()
}

#[test]
fn findings_follow_the_text_and_go_when_it_is_closed() {
    let mut editor = Editor::with(&[("a.php", "<?php\r\necho '😀é';\r\n<?py x = '😀' + '' ?>\r\n")]);
    let broken = editor.edit("a.php", "+ ''", "+ )");
    assert_eq!(findings(&mut editor, "a.php", broken), ["syntax )"]);
    let mended = editor.edit("a.php", ")", "''");
    assert_eq!(findings(&mut editor, "a.php", mended), [""; 0]);
    let open = editor.edit("a.php", "?>", "");
    assert_eq!(findings(&mut editor, "a.php", open), ["syntax <?py"]);
    editor.notify("textDocument/didClose", json!({"textDocument": {"uri": editor.uri("a.php")}}));
    editor.wait_for(|it| it["params"]["diagnostics"] == json!([]) && it["params"]["version"].is_null());
}

#[test]
fn findings_rest_on_the_other_files_as_the_editor_has_them() {
    let files =
        [("a.php", "<?php\nrequire __DIR__ . '/b.php';\n<?py greet() ?>\n"), ("b.php", "<?php function greet() {}")];
    let mut editor = Editor::with(&files);
    let version = editor.edit("a.php", "greet()", "'é', greet()");
    assert_eq!(findings(&mut editor, "a.php", version), [""; 0]);
    editor.open("b.php", "<?php function welcome() {}");
    assert_eq!(findings(&mut editor, "a.php", version), ["name greet"]);
    editor.notify("textDocument/didClose", json!({"textDocument": {"uri": editor.uri("b.php")}}));
    assert_eq!(findings(&mut editor, "a.php", version), [""; 0]);
}
