//! What became of upstream's changes: the counts, and a checklist of what is left.

use super::Options;
use crate::outcome::{AccountEntry, MergeOutcome, Task};
use crate::text::{count, printable};

const MOST_LINES: usize = 12;

pub fn counts(account: &[AccountEntry]) -> String {
    let number = |outcome| {
        account
            .iter()
            .filter(|entry| entry.outcome == outcome)
            .count()
    };
    format!(
        "Upstream made {}: {} taken, {} already ours, {} kept as we chose, {} in conflict, {} to make by hand.",
        count(account.len(), "change"),
        number(MergeOutcome::Taken),
        number(MergeOutcome::Already),
        number(MergeOutcome::Ours),
        number(MergeOutcome::Conflict),
        number(MergeOutcome::Manual),
    )
}

/// In the order of the files.
pub fn tasks(account: &[AccountEntry]) -> Vec<(&AccountEntry, &Task)> {
    let mut tasks: Vec<_> = account
        .iter()
        .flat_map(|entry| entry.tasks.iter().map(move |task| (entry, task)))
        .collect();
    tasks.sort_by(|(_, a), (_, b)| {
        (a.is_waived, a.place.order()).cmp(&(b.is_waived, b.place.order()))
    });
    tasks
}

/// What to do, in words that its text follows.
pub fn instruction(entry: &AccountEntry, task: &Task) -> String {
    let subject = format!("{} {}", entry.object, task.path.short());
    let lead = if entry.outcome == MergeOutcome::Conflict {
        "to follow upstream, "
    } else {
        ""
    };
    let deed = match &task.text {
        None => "remove it",
        Some(_) if task.path.is_root() => "add this to your files",
        Some(text)
            if text.starts_with(['+', '-']) && !text.starts_with("- ") || text.contains("\n+") =>
        {
            "change these lines"
        }
        Some(_) => "put this there",
    };
    format!(
        "{}: {lead}{deed}{}",
        subject.trim_end(),
        if task.is_waived { " (waived)" } else { "" }
    )
}

pub fn write(account: &[AccountEntry], options: Options, text: &mut String) {
    *text += &format!("{}\n", options.paint.bold(counts(account)));
    let most = if options.all { usize::MAX } else { MOST_LINES };
    for (entry, task) in tasks(account) {
        *text += &format!(
            "  [ ] {}\n",
            printable(&format!("{} {}", task.place, instruction(entry, task)))
        );
        let lines: Vec<&str> = task.text.iter().flat_map(|text| text.lines()).collect();
        lines
            .iter()
            .take(most)
            .for_each(|line| *text += &format!("        {}\n", printable(line)));
        if let Some(rest @ 1..) = lines.len().checked_sub(most) {
            *text += &format!(
                "        {}\n",
                options.paint.dim(format!(
                    "and {} (--all shows them)",
                    count(rest, "more line")
                ))
            );
        }
    }
}
