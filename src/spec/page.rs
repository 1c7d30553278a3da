//! Reads the Markdown page, and the same page as a browser copies it.

use std::sync::Arc;

use super::cells::{Line, folded};
use super::model::{Component, Name, Spec};
use super::table::{Table, is_api_version};
use crate::text::{File, Place};

enum Section {
    Text,
    /// A table is due. Holds the first line that looks like one of its rows.
    Headless(Option<Place>),
    Table(Table),
    Finalizers,
}

pub fn read(file: &Arc<File>) -> Spec<'static> {
    let lines = lines(file);
    let mut spec = Spec::default();
    let mut section = Section::Text;
    for (line, is_name) in lines.iter().zip(component_names(&lines)) {
        if let Some(table) = Table::from_header(line) {
            section = Section::Table(table);
            continue;
        }
        let next = if is_name || is_field(line) {
            Some(Section::Text)
        } else {
            section_under(line)
        };
        let Some(next) = next else {
            read_line(line, &mut section, &mut spec);
            continue;
        };
        close(std::mem::replace(&mut section, next), &mut spec);
        if is_name {
            spec.components.push(Component {
                name: line.text.clone(),
                ..Component::default()
            });
        } else if let Some((names, component)) =
            line.after("dependencies:").zip(spec.components.last_mut())
        {
            let names = names
                .split([',', ' '])
                .take_while(|name| !name.ends_with(':'));
            let names = names.filter(|name| !matches!(folded(name).as_str(), "" | "none"));
            component.dependencies.extend(names.map(|name| Name {
                text: name.into(),
                place: line.place.clone(),
            }));
        }
    }
    close(section, &mut spec);
    spec
}

fn lines(file: &Arc<File>) -> Vec<Line> {
    let (mut lines, mut start, mut follows_blank) = (Vec::new(), 0, true);
    for raw in file.text.split_inclusive('\n') {
        let text = raw.trim_end();
        lines.extend(Line::new(
            text,
            Place::new(file, start..start + text.len()),
            follows_blank,
        ));
        (start, follows_blank) = (start + raw.len(), text.is_empty());
    }
    lines
}

fn is_field(line: &Line) -> bool {
    ["controller:", "dependencies:", "timeout:"]
        .iter()
        .any(|label| line.starts_with(label))
}

/// The section that this line starts, if it is a title.
fn section_under(line: &Line) -> Option<Section> {
    match folded(&line.text).as_str() {
        "managedresources" | "webhooks" | "steadystatechecks" | "resourcesummary" => {
            Some(Section::Headless(None))
        }
        "finalizers" => Some(Section::Finalizers),
        "overview" | "components" | "pages" | "notes" => Some(Section::Text),
        _ => line.is_heading.then_some(Section::Text),
    }
}

/// Which lines name a component. Pasted text has no headings, so a name is known by what follows it.
fn component_names(lines: &[Line]) -> Vec<bool> {
    let mut names = vec![false; lines.len()];
    let (mut candidate, mut has_controller) = (None, false);
    for (index, line) in lines.iter().enumerate() {
        let is_controller = line.starts_with("controller:");
        if is_controller || folded(&line.text) == "managedresources" && !line.text.contains('-') {
            if let Some(name) = candidate
                .take()
                .filter(|_| is_controller || !has_controller)
            {
                names[name] = true;
            }
            has_controller = is_controller;
        } else if !is_field(line) && (line.is_heading || line.cells.is_empty() && !line.is_prose())
        {
            candidate = Some(index);
        }
    }
    names
}

fn close(section: Section, spec: &mut Spec<'_>) {
    if let Section::Headless(Some(place)) = section {
        spec.unreadable(place, "this table cannot be read: no row names its columns");
    }
}

fn read_line(line: &Line, section: &mut Section, spec: &mut Spec<'_>) {
    let words = line.words();
    let is_entry = words
        .iter()
        .any(|word| is_api_version(word) || word.starts_with('/') || *word == "conditionTrue");
    match section {
        Section::Text if is_entry && line.cells.len() > 2 && !spec.components.is_empty() => {
            *section = Section::Headless(Some(line.place.clone()));
        }
        Section::Headless(first @ None) if is_entry || !line.cells.is_empty() => {
            *first = Some(line.place.clone())
        }
        Section::Text | Section::Headless(_) => {}
        Section::Table(table) => match table.read_row(line, spec) {
            Err(why) if !table.is_beside(line) => {
                spec.unreadable(
                    line.place.clone(),
                    format!("this row cannot be read: {why}"),
                );
            }
            _ => {}
        },
        Section::Finalizers => {
            let is_bullet = |word: &str| word == "o" || !word.contains(char::is_alphabetic);
            let name = match words[..] {
                [name] => name,
                [bullet, name] if is_bullet(bullet) => name,
                [first, ..] if !is_bullet(first) && line.is_prose() => return,
                _ => {
                    return spec
                        .unreadable(line.place.clone(), "this line is not one finalizer's name");
                }
            };
            let text = name
                .trim_start_matches(|c: char| !c.is_alphanumeric())
                .to_owned();
            if let Some(component) = spec.components.last_mut() {
                component.finalizers.push(Name {
                    text,
                    place: line.place.clone(),
                });
            }
        }
    }
}
