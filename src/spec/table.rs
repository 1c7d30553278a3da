//! A page's tables, which are known by their columns in any order.

use super::cells::{Line, folded};
use super::model::{Counted, Resource, Spec, Total, Webhook};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Checks,
    Resources,
    Webhooks,
    Counts,
    Overview,
}

const REQUIRED: [(Subject, &[&str]); 5] = [
    (Subject::Checks, &["type", "kind", "name"]),
    (Subject::Resources, &["apiversion", "kind", "name"]),
    (Subject::Webhooks, &["name", "type", "path"]),
    (Subject::Counts, &["kind", "count"]),
    (Subject::Overview, &["property", "value"]),
];

pub struct Table {
    subject: Subject,
    required: &'static [&'static str],
    columns: Vec<String>,
    is_piped: bool,
}

impl Table {
    pub fn from_header(line: &Line) -> Option<Self> {
        let mut columns: Vec<String> = line.cells.iter().map(|cell| folded(cell)).collect();
        if columns.is_empty() {
            let words = line.words().join(" ").to_lowercase();
            let words = words
                .replace("api version", "apiversion")
                .replace("condition type", "condition");
            columns = words.split(' ').map(str::to_owned).collect();
            let is_known = |name: &str| {
                matches!(name, "namespace" | "condition")
                    || REQUIRED.iter().any(|(_, names)| names.contains(&name))
            };
            columns.iter().all(|name| is_known(name)).then_some(())?;
        }
        while columns.pop_if(|name| name.is_empty()).is_some() {}
        let has = |name: &&str| columns.iter().any(|column| column == name);
        let (subject, required) = REQUIRED
            .into_iter()
            .find(|(_, names)| names.iter().all(has))?;
        Some(Self {
            subject,
            required,
            columns,
            is_piped: line.is_piped,
        })
    }

    /// Whether a line that is no readable row is text that stands beside the table.
    pub fn is_beside(&self, line: &Line) -> bool {
        let is_cell =
            |word: &&str| is_api_version(word) || word.starts_with('/') || *word == "conditionTrue";
        let is_sentence = line.is_prose()
            && (line.text.ends_with(['.', ':']) || !line.words().iter().any(is_cell));
        line.follows_blank && (is_sentence || self.is_piped && line.cells.is_empty())
    }

    /// The row's cells by column. Spaces cannot show an empty cell, so the optional columns give way.
    fn cells<'a>(&'a self, line: &'a Line) -> Result<Vec<(&'a str, &'a str)>, String> {
        let mut columns: Vec<&str> = self.columns.iter().map(String::as_str).collect();
        let mut cells: Vec<&str> = line.cells.iter().map(String::as_str).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        let is_ragged = cells.len() > columns.len()
            || cells.len() < line.words().len() && cells.len() < columns.len();
        if cells.is_empty() || !line.is_piped && is_ragged {
            cells = line.words();
            let has_condition = cells
                .iter()
                .any(|cell| cell.eq_ignore_ascii_case("conditionTrue"));
            for optional in if has_condition {
                ["namespace", "condition"]
            } else {
                ["condition", "namespace"]
            } {
                if cells.len() < columns.len() {
                    columns.retain(|column| *column != optional);
                }
            }
        }
        if cells.len() > columns.len() {
            return Err(format!(
                "it has {} cells for {} columns",
                cells.len(),
                columns.len()
            ));
        }
        Ok(columns.into_iter().zip(cells).collect())
    }

    pub fn read_row(&self, line: &Line, spec: &mut Spec<'_>) -> Result<(), String> {
        let place = line.place.clone();
        let number = |text: &str| text.parse().map_err(|_| format!("{text:?} is no count"));
        if self.subject == Subject::Overview {
            if let ["components", count] | [count, "components"] = line
                .text
                .to_lowercase()
                .split_whitespace()
                .collect::<Vec<_>>()[..]
            {
                spec.totals.push(Total {
                    of: Counted::Components,
                    stated: number(count)?,
                    place,
                });
            }
            return Ok(());
        }
        let cells = self.cells(line)?;
        let cell = |name: &str| {
            let found = cells
                .iter()
                .find(|(column, _)| *column == name)
                .map(|(_, cell)| *cell);
            found
                .filter(|cell| !matches!(*cell, "-" | "–" | "—"))
                .unwrap_or_default()
        };
        if let Some(name) = self.required.iter().find(|name| cell(name).is_empty()) {
            return Err(format!(
                "it has no {}",
                name.replace("apiversion", "API version")
            ));
        }
        let kind = cell("kind");
        if self.subject == Subject::Counts {
            let of = if kind.eq_ignore_ascii_case("total") {
                Counted::Resources
            } else {
                Counted::Kind(kind.into())
            };
            spec.totals.push(Total {
                of,
                stated: number(cell("count"))?,
                place,
            });
            return Ok(());
        }
        let component = spec
            .components
            .last_mut()
            .ok_or("no component's name stands above it")?;
        let identity = ["apiversion", "kind", "namespace", "name"].map(cell);
        match self.subject {
            Subject::Webhooks => component
                .webhooks
                .push(Webhook::new(["name", "type", "path"].map(cell), place)?),
            _ if !kind.starts_with(char::is_uppercase) => {
                return Err(format!("{kind:?} is no kind"));
            }
            Subject::Checks => component.watched.push(Resource::new(identity, place)),
            _ if !is_api_version(identity[0]) => {
                return Err(format!("{:?} is no API version", identity[0]));
            }
            _ => component.resources.push(Resource::new(identity, place)),
        }
        Ok(())
    }
}

pub fn is_api_version(text: &str) -> bool {
    let number = text
        .rsplit('/')
        .next()
        .and_then(|version| version.strip_prefix('v'));
    number.is_some_and(|number| {
        number.starts_with(|c: char| c.is_ascii_digit()) && !number.contains('.')
    })
}
