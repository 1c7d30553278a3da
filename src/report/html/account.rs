//! What a sync did with upstream's changes, and the checklist of what is left.

use super::markup::{lines, place, text};
use crate::outcome::{AccountEntry, Edits, Outcome, Task};
use crate::report::{Options, account, edits};
use crate::text::{count, list};

const MOST_UNFOLDED_LINES: usize = 12;

pub fn render(outcome: &Outcome, options: Options) -> String {
    let Some(entries) = &outcome.account else {
        return String::new();
    };

    let mut page = format!(
        "<section id=account><h2>{}</h2>\n",
        text(account::counts(entries))
    );
    if let Some(edits) = &outcome.edits {
        page += &format!("<p>{}</p>", text(edited(edits)));
    }
    for line in outcome.bases.iter().flat_map(|base| base.message.lines()) {
        page += &format!("<p>{}</p>", text(line));
    }

    let tasks = account::tasks(entries);
    if !tasks.is_empty() {
        page += "<div class=card><ul aria-label='Left to do'>\n";
        for (entry, task) in tasks {
            page += &item(entry, task, options);
        }
        page += "</ul></div>";
    }
    page + "</section>\n"
}

/// The page holds no patch, so unlike the terminal it does not offer one to `git apply`.
fn edited(edits: &Edits) -> String {
    if edits.is_written || edits.files.is_empty() {
        return edits::closing(edits).trim_end().to_owned();
    }

    format!(
        "Would make {} to {}: pass --write.",
        count(edits.changes, "change"),
        list(&edits.files, "and")
    )
}

fn item(entry: &AccountEntry, task: &Task, options: Options) -> String {
    let mut item = format!(
        "<li><label><input type=checkbox> {} {}</label>",
        place(&task.place),
        text(account::instruction(entry, task))
    );

    if let Some(wanted) = &task.text {
        let block = format!("<pre>{}</pre>", lines(wanted.trim_end()));
        let height = wanted.lines().count();
        if options.all || height <= MOST_UNFOLDED_LINES {
            item += &block;
        } else {
            let summary = count(height, "line");
            item += &format!("<details><summary>{summary}</summary>{block}</details>");
        }
    }
    item + "</li>\n"
}
