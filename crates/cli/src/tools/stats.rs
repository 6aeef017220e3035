//! `creole stats`.

use super::check::{Format, conclude};
use crate::command::Refusal;
use creole_check::census::{Count, by_folder};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "\
Blank lines are not counted, and the lines in a box count for its own language.

Example:
  creole stats src --format json")]
pub struct Arguments {
    /// The folder to count
    #[arg(default_value = ".", value_name = "DIR")]
    root: PathBuf,
    /// How to print the counts
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// Python's share is rounded so that 0% and 100% are exact.
fn cells(Count { files, php, python, boxes }: Count) -> [String; 5] {
    let share = (100 * python).checked_div(php + python).map(|share| share.max(python.min(1)));
    let [files, php, python, boxes] = [files, php, python, boxes].map(|count| count.to_string());
    [files, php, python, boxes, share.map_or("-".into(), |share| format!("{share}%"))]
}

/// The folder comes last, so that no name upsets the columns.
fn table(rows: impl Iterator<Item = (String, Count)>) -> String {
    let heading = (["Files", "PHP", "Python", "Boxes", "In Python"].map(String::from), "Folder".into());
    let rows: Vec<_> = std::iter::once(heading).chain(rows.map(|(name, count)| (cells(count), name))).collect();
    let widths: [_; 5] = std::array::from_fn(|column| rows.iter().map(|(row, _)| row[column].len()).max().unwrap_or(0));
    let line = |(row, name): &([String; 5], String)| {
        let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:>width$}  ")).collect();
        format!("{cells}{}\n", name.replace(char::is_control, "\u{FFFD}"))
    };
    rows.iter().map(line).collect()
}

pub fn perform(Arguments { root, format }: Arguments) -> Result<i32, Refusal> {
    let ((folders, unreadable), mut total) = (by_folder(&root), Count::default());
    folders.values().for_each(|&count| total += count);
    let rows = folders.iter().map(|(folder, &count)| (folder.to_string_lossy().into_owned(), count));
    let result = match format {
        Format::Text if folders.is_empty() && !unreadable.is_empty() => String::new(),
        Format::Text => table(rows.chain([("(total)".into(), total)])),
        Format::Json => {
            let describe = |(path, count): (String, Count)| {
                let mut row = json!(count);
                row["path"] = path.into();
                row
            };
            format!("{:#}\n", json!({ "folders": rows.map(describe).collect::<Vec<_>>(), "total": total }))
        }
    };
    conclude(&result, &unreadable, 0)
}
