//! The values that a release of a helmfile gives its chart: `values`, then `secrets`, then `set` and `setString`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value as Json;

use super::obstruction::{Obstruction, Result};
use super::reader::Reader;
use super::release::HelmfileRelease;
use super::state_values::{DEFAULT_ENVIRONMENT, hide_all};
use super::value::{Data, Parser, Value, is_secret_reference};
use super::values_document::inline_values;
use crate::finding::Finding;
use crate::helm::Values;
use crate::model::Obstacle;
use crate::project::gitops::MISSING_PATH;
use crate::project::layout;
use crate::template::hole;

/// A longer name in `set` would nest deeper than any chart's values.
const MOST_KEYS: usize = 100;

/// The values in the order of their precedence. Every file is read even after a failure, so that each is noted.
pub fn chart_values(release: &HelmfileRelease<'_>, reader: &Reader<'_>) -> Result<Vec<Values>> {
    let fields = &release.fields;
    let mut results = Vec::new();

    for entry in fields.items_at("valuesTemplate") {
        results.push(of_entry(&release.filled(entry, reader), release, reader));
    }
    for entry in fields.items_at("values") {
        results.push(of_entry(entry, release, reader));
    }
    for entry in fields.items_at("secrets") {
        results.push(of_secrets(entry, release, reader));
    }

    let setter = Setter { release, reader };
    for entry in fields.items_at("setTemplate") {
        results.push(setter.values(&release.filled(entry, reader), typed));
    }
    for entry in fields.items_at("set") {
        results.push(setter.values(entry, typed));
    }
    for entry in fields.items_at("setString") {
        results.push(setter.values(entry, untyped));
    }

    // The value of such an entry is the name of one of the machine's variables.
    for entry in fields.items_at("env") {
        let mut entry = entry.clone();
        entry.set("value", Value::unknown(&entry.place));
        results.push(setter.values(&entry, untyped));
    }

    let layers: Vec<Vec<Values>> = results.into_iter().collect::<Result<_>>()?;
    Ok(layers.into_iter().flatten().collect())
}

/// Whether a file of secrets of the release is not there. Whoever installs the release has it, so the
/// chart may ask for its values.
pub fn lacks_secrets(release: &HelmfileRelease<'_>, reader: &Reader<'_>) -> bool {
    let is_missing = |entry: &Value| {
        !entry.is_map() && files_named(entry, release, reader).is_ok_and(|files| files.is_empty())
    };

    let mut values = release.fields.items_at("values").iter();
    let mut secrets = release.fields.items_at("secrets").iter();
    values.any(|entry| layout::is_named_as_private(entry.text()) && is_missing(entry))
        || secrets.any(is_missing)
}

fn of_entry(
    entry: &Value,
    release: &HelmfileRelease<'_>,
    reader: &Reader<'_>,
) -> Result<Vec<Values>> {
    if entry.is_map() {
        return Ok(vec![inline(entry)?]);
    }

    let mut all = Vec::new();
    for path in files_named(entry, release, reader)? {
        let values = read(&path, release, reader)?;

        // Helm is given a file as it is wherever helmfile would do so.
        let is_template = path
            .extension()
            .is_some_and(|extension| extension == "gotmpl");
        if is_template || is_secret_reference(&reader.file(&path)?.text) {
            all.push(inline(&values)?);
        } else {
            all.push(Values::File(path));
        }
    }
    Ok(all)
}

/// SOPS leaves the keys of a file readable, so it is known which values the file sets.
fn of_secrets(
    entry: &Value,
    release: &HelmfileRelease<'_>,
    reader: &Reader<'_>,
) -> Result<Vec<Values>> {
    let mut layers = Vec::new();
    if entry.is_map() {
        layers.push(entry.clone());
    } else {
        for path in files_named(entry, release, reader)? {
            // A file that is encrypted as a whole need not be YAML.
            let values = read(&path, release, reader);
            layers.push(values.map_err(|_| Obstruction::unknown("which secrets it gets"))?);
        }
    }

    layers.iter_mut().for_each(hide_all);
    layers.iter().map(inline).collect()
}

fn files_named(
    entry: &Value,
    release: &HelmfileRelease<'_>,
    reader: &Reader<'_>,
) -> Result<Vec<PathBuf>> {
    let own_handler = release.fields.get("missingFileHandler");
    let handler = own_handler.or(release.state.fields.get("missingFileHandler"));

    let prefix = release.fields.text_at("valuesPathPrefix");
    let named = format!("{prefix}{}", release.filled(entry, reader).text());
    let found = reader.existing(
        &release.state.folder,
        &named,
        handler.map_or("", Value::text),
    );

    // A file of secrets is kept out of git. The release is rendered without it, and `lacks_secrets` says so.
    let is_missing = found
        .as_ref()
        .is_err_and(|it| it.obstacle == Obstacle::Failed);
    if is_missing && layout::is_named_as_private(&named) {
        return Ok(Vec::new());
    }

    found.map_err(|mut obstruction| {
        if obstruction.obstacle == Obstacle::Failed && !may_be_supplied(&named, release) {
            let message = format!("{}, so helmfile installs nothing", obstruction.reason);
            let mut finding = Finding::new(MISSING_PATH, entry.place.clone(), message);
            finding
                .help("add the file, or set missingFileHandler if the release can do without it");
            obstruction.finding = Some(Arc::new(finding));
        }
        obstruction
    })
}

/// Whether a file that the repository lacks may be there when helmfile runs, or may never be looked for.
fn may_be_supplied(named: &str, release: &HelmfileRelease<'_>) -> bool {
    let state = release.state;
    let has_hooks = release
        .fields
        .get("hooks")
        .or(state.fields.get("hooks"))
        .is_some();

    // A helmfile that takes any environment's name from the command line has no files for `default`.
    let is_of_default =
        state.environment.name == DEFAULT_ENVIRONMENT && named.contains(DEFAULT_ENVIRONMENT);

    has_hooks || is_of_default || state.environment.obstruction.is_some()
}

fn read(path: &Path, release: &HelmfileRelease<'_>, reader: &Reader<'_>) -> Result<Value> {
    let environment = &release.state.environment;
    environment.read_values(path, &release.template_data, Parser::Helm, reader)
}

fn inline(map: &Value) -> Result<Values> {
    if map.has_unknown_shape() {
        return Err(Obstruction::unknown("which values it gets"));
    }
    inline_values(map).ok_or_else(|| Obstruction::failed("its values are too large"))
}

/// Turns the entries of `set` and its kin into values.
struct Setter<'a> {
    release: &'a HelmfileRelease<'a>,
    reader: &'a Reader<'a>,
}

impl Setter<'_> {
    /// `convert` gives the text of a value its type.
    fn values(&self, entry: &Value, convert: fn(&Value) -> Value) -> Result<Vec<Values>> {
        let name = entry.text_at("name");
        if !entry.is_map() || entry.has_unknown_shape() || hole::has_holes(name) {
            return Err(Obstruction::unknown("which values it sets"));
        }
        let Some(value) = self.value_of(entry, convert)? else {
            return Ok(Vec::new());
        };

        // An index changes one item of a list from another layer, which only Helm's own `--set` can do.
        if name.contains('[') {
            return Ok(vec![assignment(name, &value)?]);
        }

        let keys = keys_of(name);
        if keys.len() > MOST_KEYS {
            return Err(Obstruction::failed("its values are too large"));
        }

        let mut nested = value;
        for key in keys.into_iter().rev() {
            nested = Value::new(Data::Map(vec![(key, nested)]), &entry.place);
        }
        Ok(vec![inline(&nested)?])
    }

    /// `None` for an entry whose value is empty, which helmfile leaves out.
    fn value_of(&self, entry: &Value, convert: fn(&Value) -> Value) -> Result<Option<Value>> {
        if let Some(value) = entry.get("value").filter(|value| !value.text().is_empty()) {
            return Ok(Some(convert(value)));
        }

        if let Some(named) = entry.get("file") {
            let path = self
                .reader
                .locate(&self.release.state.folder, named.text())?;

            // A file that is not there is usually a key or a certificate, which is made before helmfile runs.
            return Ok(Some(match self.reader.file(&path) {
                Ok(file) if !self.reader.is_private(&path) => {
                    Value::string(file.text.as_str(), &named.place)
                }
                _ => Value::unknown(&named.place),
            }));
        }

        let items: Vec<Value> = entry.items_at("values").iter().map(convert).collect();
        Ok((!items.is_empty()).then(|| Value::new(Data::List(items), &entry.place)))
    }
}

/// The value as Helm's `--set` reads its text: a boolean, a null, a whole number, or else a string.
fn typed(value: &Value) -> Value {
    let text = value.text();
    let json = match (text.to_lowercase().as_str(), text.parse::<i64>()) {
        ("true", _) => true.into(),
        ("false", _) => false.into(),
        ("null", _) => Json::Null,
        (_, Ok(number)) if text == "0" || !text.starts_with('0') => number.into(),
        _ => return untyped(value),
    };
    Value::new(Data::Scalar(json, text.to_owned()), value.written_at())
}

fn untyped(value: &Value) -> Value {
    // Helm takes a backslash for an escape of the next character.
    let mut text = String::new();
    let mut characters = value.text().chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => text.extend(characters.next()),
            _ => text.push(character),
        }
    }
    Value::string(text, value.written_at())
}

fn assignment(name: &str, value: &Value) -> Result<Values> {
    if value.is_unknown() || !value.items().is_empty() {
        return Err(Obstruction::unknown("an item of a list that it sets"));
    }

    let escaped = value
        .text()
        .replace('\\', r"\\")
        .replace(',', r"\,")
        .replace('{', r"\{");
    let assignment = format!("{name}={escaped}");
    if value.to_json().is_string() {
        Ok(Values::StringAssignment(
            assignment,
            value.written_at().clone(),
        ))
    } else {
        Ok(Values::Assignment(assignment, value.written_at().clone()))
    }
}

/// The keys in a name such as `podAnnotations.example\.com/team`.
fn keys_of(name: &str) -> Vec<String> {
    let mut keys = Vec::new();
    let mut key = String::new();

    let mut characters = name.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => key.extend(characters.next()),
            '.' => keys.push(std::mem::take(&mut key)),
            _ => key.push(character),
        }
    }

    keys.push(key);
    keys
}
