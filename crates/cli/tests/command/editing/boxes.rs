//! The tokens that mark boxes, and the action that inserts one.

use super::editor::{Editor, list, span};
use crate::{CREOLE, finish};
use serde_json::json;

/// Each token as its language, `!` if it is a marker, and its text.
fn tokens(editor: &mut Editor, name: &str, text: &str) -> Vec<String> {
    editor.open(name, text);
    let answer = editor.ask_at("semanticTokens/full", name, 0);
    let numbers: Vec<_> = list(&answer["data"]).iter().map(|number| number.as_u64().unwrap()).collect();
    let (mut line, mut start) = (0, 0);
    let describe = |token: &[u64]| {
        (line, start) = (line + token[0], token[1] + if token[0] == 0 { start } else { 0 });
        let range =
            json!({"start": {"line": line, "character": start}, "end": {"line": line, "character": start + token[2]}});
        format!(
            "{}{}{}",
            ["", "php", "py"][token[4] as usize],
            ["!", ":"][token[3] as usize],
            &text[span(text, &range)]
        )
    };
    numbers.chunks(5).map(describe).collect()
}

#[test]
fn tokens_mark_each_box_at_every_depth() {
    let mut editor = Editor::with(&[("a.php", "")]);
    let nested = "<p><?py ?></p><?php '😀<?py'; <?py\r\n  x = '?>é' + <?php= 1 ?>\r\n?> // <?py ?>";
    assert_eq!(
        tokens(&mut editor, "a.php", nested),
        ["py!<?py", "py:  x = '?>é' + ", "php!<?php=", "php: 1 ", "php!?>", "py!?>"]
    );
    let open = "def f():\n    <?php\n    echo 1;\ndef g():\n    <?php echo 2; ?>\n";
    assert_eq!(
        tokens(&mut editor, "a.py", open),
        ["php!<?php", "php:    echo 1;", "php!<?php", "php: echo 2; ", "php!?>"]
    );
}

#[test]
fn an_empty_box_is_inserted_where_it_compiles() {
    let mut editor = Editor::with(&[("a.php", "")]);
    for (name, marked, expected) in [
        (
            "a.php",
            "<?php\nif (1) {\n    f(1,\n      ‸2);\n}\n",
            Some("<?php\nif (1) {\n    <?py\n    \n    ?>\n    f(1,\n      2);\n}\n"),
        ),
        (
            "a.php",
            "<?php\r\nclass A {\r\n‸\r\n\tconst B = 1;\r\n}",
            Some("<?php\r\nclass A {\r\n\t<?py\r\n\t\r\n\t?>\r\n\tconst B = 1;\r\n}"),
        ),
        ("a.php", "<?php\n/** Doc. */\nfunction ‸f() {}\n", Some("<?php\n<?py\n\n?>\n/** Doc. */\nfunction f() {}\n")),
        ("a.php", "<?php‸", Some("<?php\n<?py\n\n?>")),
        ("a.php", "<?php\n<?py\n  ‸x = 1\n?>\n", Some("<?php\n<?py\n  <?php\n  \n  ?>\n  x = 1\n?>\n")),
        ("a.py", "def f():\n    if 1: ‸g()\n", Some("def f():\n    <?php\n    \n    ?>\n    if 1: g()\n")),
        ("a.py", "def f():\n    ‸\n", Some("def f():\n    <?php\n    \n    ?>\n")),
        ("a.py", "x = [\n‸\n]\n", Some("<?php\n\n?>\nx = [\n\n]\n")),
        ("a.php", "<p>\n‸\n</p>", None),
        ("a.php", "<?php\necho <?py= ‸1 ?>;", None),
    ] {
        let mut text = marked.replace('‸', "");
        editor.open(name, &text);
        let actions = editor.ask("codeAction", name, marked);
        let edited = list(&actions).first().map(|action| {
            let edit = &action["edit"]["changes"][editor.uri(name)][0];
            text.replace_range(span(&text, &edit["range"]), edit["newText"].as_str().unwrap());
            editor.write(name, &text);
            let ended = finish(std::process::Command::new(CREOLE).args(["disasm", name]).current_dir(&editor.folder));
            assert_eq!(ended.status, Some(0), "{text}\n{ended:?}");
            &*text
        });
        assert_eq!(edited, expected);
    }
}
