//! Loads one helmfile for one environment.
//!
//! A line of `---` divides a helmfile into parts. Each part is rendered with the environment's values from the parts
//! before it, is laid over its `bases`, and then replaces what the earlier parts said.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::obstruction::{Obstruction, Result};
use super::reader::{Outcomes, Reader};
use super::state_values::Environment;
use super::value::{Data, Lists, Parser, Value};
use crate::template::has_tags_outside_strings;
use crate::text::{File, Place};

/// The key that marks a release which an undecided condition adds or changes. No helmfile can have it.
pub const UNDECIDED: &str = "\0undecided";

/// The fields besides `releases` that decide what is installed.
const DECIDING_FIELDS: [&str; 9] = [
    "bases",
    "chart",
    "commonLabels",
    "defaultInherit",
    "environments",
    "helmfiles",
    "namespace",
    "templates",
    "values",
];

/// A helmfile with its parts and bases merged.
pub struct State {
    /// The folder that its paths start from.
    pub folder: PathBuf,
    pub fields: Value,
    pub environment: Environment,
}

impl State {
    pub fn load(path: &Path, environment: Environment, reader: &Reader<'_>) -> Result<Self> {
        let folder = path.parent().unwrap_or(path);
        let mut loader = Loader {
            reader,
            folder,
            environment,
            is_base: false,
        };

        Ok(Self {
            fields: loader.load_file(path)?,
            folder: folder.to_owned(),
            environment: loader.environment,
        })
    }

    pub fn environment_names(&self) -> Vec<&str> {
        let declared = self
            .fields
            .get("environments")
            .map_or(&[][..], Value::entries);
        declared.iter().map(|(name, _)| name.as_str()).collect()
    }
}

struct Loader<'a> {
    reader: &'a Reader<'a>,
    folder: &'a Path,
    environment: Environment,
    is_base: bool,
}

impl Loader<'_> {
    fn load_file(&mut self, path: &Path) -> Result<Value> {
        let file = self.reader.file(path)?;
        let is_template = is_template(path, &file, self.reader);

        let mut fields = Value::empty_map(&Place::new(&file, 0..0));
        for range in parts(&file.text) {
            let mut part = self.read_part(&file, range.clone(), is_template)?;

            // Before version 1, helmfile let a part use the values of the environments that it declares itself.
            let declares = ["environments", "bases"].map(|key| part.get(key).is_some());
            if is_template && declares.contains(&true) && part.get("releases").is_some() {
                let earlier = self.environment.clone();
                self.load_part(part)?;
                part = self.read_part(&file, range, is_template)?;
                self.environment = earlier;
            }

            replace_fields(&mut fields, self.load_part(part)?);
        }
        Ok(fields)
    }

    fn read_part(&self, file: &Arc<File>, range: Range<usize>, is_template: bool) -> Result<Value> {
        let outcomes = if is_template {
            let data = self.environment.template_data();
            self.reader
                .render(file, range, self.folder, &data, Parser::Helmfile)?
        } else {
            vec![self.reader.parse(file, range, Parser::Helmfile)?]
        };

        let mut part = settle(outcomes, file)?;
        self.environment.trace(&mut part);
        Ok(part)
    }

    /// Lays a part over its bases, and adds their values to the environment.
    fn load_part(&mut self, part: Value) -> Result<Value> {
        let mut layered = Value::empty_map(&part.place);

        for named in part.items_at("bases") {
            if self.is_base {
                return Err(Obstruction::failed("a base has bases of its own"));
            }

            let path = self.reader.locate(self.folder, named.text())?;
            let mut base_loader = Loader {
                environment: self.environment.clone(),
                is_base: true,
                ..*self
            };
            layered.merge(base_loader.load_file(&path)?, Lists::Append);
        }

        layered.merge(part, Lists::Append);
        self.environment.load(&layered, self.folder, self.reader);
        Ok(layered)
    }
}

/// Since version 1, helmfile renders only a `.gotmpl` file. Another file that makes sense only as a template is for an
/// earlier version.
fn is_template(path: &Path, file: &Arc<File>, reader: &Reader<'_>) -> bool {
    const SIGNS: [&str; 4] = ["{{`", "{{ `", "requiredEnv ", "{{ env "];

    if path
        .extension()
        .is_some_and(|extension| extension == "gotmpl")
    {
        return true;
    }

    let text = &file.text;
    if !text.contains("{{") {
        return false;
    }
    let has_sign = SIGNS.iter().any(|sign| text.contains(sign)) && !text.contains("Template:");
    has_sign
        || has_tags_outside_strings(text)
        || reader.parse(file, 0..text.len(), Parser::Helmfile).is_err()
}

/// The ranges between the lines that are just `---`.
fn parts(text: &str) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut part_start = 0;
    let mut line_start = 0;

    for line in text.split_inclusive('\n') {
        if line_start > 0 && matches!(line, "---\n" | "---\r\n") {
            parts.push(part_start..line_start);
            part_start = line_start + line.len();
        }
        line_start += line.len();
    }

    parts.push(part_start..text.len());
    parts
}

/// One part from all its outcomes. It has the releases of each, and those that they disagree on are marked.
fn settle(outcomes: Outcomes, file: &Arc<File>) -> Result<Value> {
    let unknown = || Obstruction::unknown(&format!("what {} says", file.name));

    let mut forms = Vec::new();
    for documents in outcomes {
        let mut form = Value::empty_map(&Place::new(file, 0..0));
        for document in documents {
            if !document.is_map() {
                return Err(unknown());
            }
            form.merge(document, Lists::Append);
        }
        forms.push(form);
    }

    let mut settled = forms.first().ok_or_else(unknown)?.clone();
    for field in DECIDING_FIELDS {
        let json_in = |form: &Value| form.get(field).map(Value::to_json);
        if forms.iter().any(|form| json_in(form) != json_in(&settled)) {
            return Err(unknown());
        }
    }

    if forms.len() > 1 {
        let releases = Data::List(releases_of_all(&forms));
        settled.set("releases", Value::new(releases, &settled.place));
    }
    Ok(settled)
}

fn releases_of_all(forms: &[Value]) -> Vec<Value> {
    let mut all: Vec<Value> = Vec::new();
    let identity =
        |release: &Value| ["name", "namespace"].map(|key| release.text_at(key).to_owned());

    for release in forms.iter().flat_map(|form| form.items_at("releases")) {
        let json = release.to_json();
        let has_it = |form: &Value| {
            let mut own = form.items_at("releases").iter();
            own.any(|other| {
                other.text_at("name") == release.text_at("name") && other.to_json() == json
            })
        };

        let is_listed = |other: &Value| match other.get(UNDECIDED) {
            Some(_) => identity(other) == identity(release),
            None => other.to_json() == json,
        };
        if all.iter().any(is_listed) {
            continue;
        }

        let mut release = release.clone();
        if !forms.iter().all(has_it) {
            release.set(UNDECIDED, Value::unknown(&release.place));
        }
        all.push(release);
    }
    all
}

/// A later part replaces each list and scalar that it has, and each entry of a map such as `templates`.
fn replace_fields(fields: &mut Value, part: Value) {
    for (key, value) in part.entries() {
        let is_empty = value.text().is_empty() && value.children().next().is_none();
        if is_empty {
            continue;
        }

        let mut replacement = value.clone();
        if let Some(earlier) = fields.get(key).filter(|_| value.is_map()) {
            replacement = earlier.clone();
            for (name, entry) in value.entries() {
                replacement.set(name, entry.clone());
            }
        }
        fields.set(key, replacement);
    }
}
