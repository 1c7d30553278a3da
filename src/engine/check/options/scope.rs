//! Chooses the branches of a chart that a run is about: all of them, or those that a commit touches.

use std::ops::Range;

use similar::{Algorithm, DiffOp};

use crate::engine::plan::Job;
use crate::files;
use crate::finding::Finding;
use crate::helm::options::{Branch, ChartText};
use crate::project::PathSet;
use crate::text::{self, File};

/// The branches to render, in groups that are packed apart.
///
/// The branches of the files that the user names come first and by themselves, since another template's option may
/// hide a fault in them.
pub fn groups<'b>(
    job: &Job,
    branches: &'b [Branch],
    now: &ChartText,
    earlier: Option<&ChartText>,
) -> Vec<Vec<&'b Branch>> {
    let all: Vec<&Branch> = branches.iter().collect();
    let Some(focus) = &job.focus else {
        return vec![all];
    };

    if job.earlier.is_empty() {
        let mut named = all.clone();
        named.retain(|branch| focus.touches_name(&branch.file));
        if named.len() == all.len() {
            return vec![all];
        }
        return vec![named, all];
    }

    let mut files = now.templates.iter().chain(&now.values);
    if !files.any(|file| focus.touches_name(&file.name)) {
        return Vec::new();
    }
    match earlier {
        Some(earlier) => vec![touched(branches, now, earlier)],
        None => vec![all],
    }
}

/// Whether a finding, or a place that it refers to, is in one of these files.
pub fn is_in(finding: &Finding, files: &PathSet) -> bool {
    let related = finding.related.iter().map(|related| &related.place);
    let mut places = related.chain([&finding.place]);
    places.any(|place| files.touches_name(&place.file.name))
}

/// The branches that hold a changed line, call a changed helper, or use a changed default.
fn touched<'b>(branches: &'b [Branch], now: &ChartText, earlier: &ChartText) -> Vec<&'b Branch> {
    let mut changes: Vec<(&str, Range<usize>)> = Vec::new();
    let mut mentions: Vec<String> = Vec::new();

    for template in &now.templates {
        let path = files::path_of(&template.name);
        let mut old_templates = earlier.templates.iter();
        let old = old_templates.find(|old| files::path_of(&old.name) == path);

        for lines in changed_lines(old.map_or("", |old| &old.text), &template.text) {
            mentions.extend(helper_at(template, lines.start));
            changes.push((&template.name, lines));
        }
    }

    let old_values = earlier.values.as_ref().map_or("", |file| &file.text);
    let new_values = now.values.as_ref().map_or("", |file| &file.text);
    mentions.extend(changed_keys(old_values, new_values));
    mentions.extend(changed_keys(new_values, old_values));

    for template in &now.templates {
        for (index, line) in template.text.lines().enumerate() {
            if mentions.iter().any(|mention| line.contains(mention)) {
                changes.push((&template.name, index + 1..index + 2));
            }
        }
    }

    let is_touched = |branch: &&Branch| {
        changes.iter().any(|(file, lines)| {
            *file == branch.file && lines.start < branch.lines.end && branch.lines.start < lines.end
        })
    };
    branches.iter().filter(is_touched).collect()
}

/// The 1-based lines of `new` that differ from `old`, each run with the line before and after it. A branch can break
/// through a change to its neighbour, as when the list that it adds to is indented anew.
fn changed_lines(old: &str, new: &str) -> Vec<Range<usize>> {
    let runs = changed_runs(old, new).into_iter();
    runs.map(|run| run.start..run.end + 2).collect()
}

/// The 0-based lines of `new` that differ from `old`, in runs. A run is empty where lines were only removed.
fn changed_runs(old: &str, new: &str) -> Vec<Range<usize>> {
    let old_lines: Vec<&str> = old.lines().collect();
    let new_lines: Vec<&str> = new.lines().collect();

    let mut runs = Vec::new();
    for operation in text::align(Algorithm::Myers, &old_lines, &new_lines) {
        if !matches!(operation, DiffOp::Equal { .. }) {
            runs.push(operation.new_range());
        }
    }
    runs
}

/// The quoted name of the last helper that is defined at or before the line after `line`.
fn helper_at(template: &File, line: usize) -> Option<String> {
    let end = template.line_range(line + 1).end;
    let (_, definition) = template.text[..end].rsplit_once("define \"")?;
    let (name, _) = definition.split_once('"')?;
    Some(format!("\"{name}\""))
}

/// The keys on the lines that `new` has and `old` lacks, each after a dot as a template names it.
fn changed_keys(old: &str, new: &str) -> Vec<String> {
    let new_lines: Vec<&str> = new.lines().collect();

    let mut keys = Vec::new();
    for run in changed_runs(old, new) {
        for line in &new_lines[run] {
            if let Some((key, _)) = line.trim_start().split_once(':')
                && !key.is_empty()
                && key.chars().all(|it| it.is_alphanumeric() || it == '_')
            {
                keys.push(format!(".{key}"));
            }
        }
    }
    keys
}
