//! The patch of `sync` and `fix`, and the lines that close their reports.

use crate::outcome::Edits;
use crate::text::{count, list, printable};

/// The patch stays as it is for `git apply`, except on a terminal, which would obey the control characters in it.
pub fn patch(edits: &Edits, is_terminal: bool) -> String {
    match edits.is_written {
        true => String::new(),
        false if is_terminal => edits
            .patch
            .lines()
            .map(|line| format!("{}\n", printable(&line.replace('\t', "    "))))
            .collect(),
        false => edits.patch.clone(),
    }
}

pub fn closing(edits: &Edits) -> String {
    let changes = format!(
        "{} to {}",
        count(edits.changes, "change"),
        list(&edits.files, "and")
    );
    let mut text = match edits.is_written {
        _ if edits.files.is_empty() => return "Nothing to change.\n".to_owned(),
        true => return format!("Made {}.\n", printable(&changes)),
        false => format!(
            "Would make {}: pass --write, or give this to `git apply`.\n",
            printable(&changes)
        ),
    };
    for (file, why) in &edits.left_out {
        text += &format!(
            "The patch leaves out {}, because {why}: only --write changes it.\n",
            printable(file)
        );
    }
    text
}
