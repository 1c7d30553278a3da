//! `kcheck.toml`. Its paths start from its own folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ignore::gitignore::GitignoreBuilder;
use serde::de::{Error as _, IgnoredAny};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::upstream::UpstreamConfig;
use crate::failure::{Failure, Result};
use crate::files::{self, View};
use crate::finding::Rule;
use crate::load;
use crate::paths;
use crate::settings::{Excludes, Mapping, ObjectName, Settings, Tracked, typed};
use crate::template::Vars;
use crate::text::{File, closest};

pub const CONFIG_NAME: &str = "kcheck.toml";

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    kube_version: Option<Spanned<toml::Value>>,
    #[serde(deserialize_with = "typed::list")]
    pub lint: Vec<String>,
    #[serde(deserialize_with = "typed::list")]
    crds: Vec<String>,
    #[serde(deserialize_with = "typed::list")]
    exclude: Vec<String>,
    #[serde(deserialize_with = "typed::words")]
    pub fail_on: Vec<FailOn>,
    ledger: Option<String>,
    baseline: Option<String>,
    #[serde(deserialize_with = "typed::switch")]
    partial: bool,
    #[serde(deserialize_with = "typed::switch")]
    offline: bool,
    #[serde(deserialize_with = "typed::switch")]
    pub fetch: bool,
    #[serde(deserialize_with = "typed::switch")]
    pub discover: Option<bool>,
    #[serde(deserialize_with = "typed::switch")]
    chart_options: Option<bool>,
    #[serde(deserialize_with = "typed::seconds")]
    timeout: Option<u64>,
    #[serde(deserialize_with = "typed::list")]
    kustomize_args: Vec<String>,
    namespace: Option<String>,
    release_name: Option<String>,
    #[serde(deserialize_with = "typed::list")]
    values: Vec<String>,
    vars: Vars,
    #[serde(deserialize_with = "typed::list")]
    vars_files: Vec<String>,
    rules: BTreeMap<Spanned<String>, Level>,
    pub pairs: BTreeMap<String, PairConfig>,
    pub specs: Vec<SpecConfig>,
    /// Its folder, from the current one.
    #[serde(skip)]
    folder: PathBuf,
    /// `None` when there is no such file.
    #[serde(skip)]
    pub file: Option<Arc<File>>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct PairConfig {
    pub upstream: UpstreamConfig,
    pub ours: String,
    pub base: Option<String>,
    pub spec: Option<String>,
    namespace: Option<String>,
    release_name: Option<String>,
    #[serde(default, deserialize_with = "typed::list")]
    values: Vec<String>,
    #[serde(default)]
    vars: Vars,
    #[serde(default, deserialize_with = "typed::list")]
    vars_files: Vec<String>,
    #[serde(default)]
    pub map: Mapping,
    #[serde(default)]
    matches: BTreeMap<ObjectName, ObjectName>,
    #[serde(default)]
    track: Tracked,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpecConfig {
    pub file: String,
    #[serde(deserialize_with = "typed::list")]
    pub paths: Vec<String>,
}

/// How templates and charts are filled in. The top of the config, a pair and the flags each have one.
#[derive(Clone, Default)]
pub struct Rendering {
    pub namespace: Option<String>,
    pub release_name: Option<String>,
    pub values: Vec<String>,
    pub vars: Vars,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Off,
    Note,
    Warning,
    Error,
}

/// Errors always fail.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum FailOn {
    Error,
    Warning,
    Drift,
}

impl<'de> Deserialize<'de> for Level {
    fn deserialize<D: Deserializer<'de>>(setting: D) -> std::result::Result<Self, D::Error> {
        match typed::word(setting)?.as_str() {
            "off" | "false" | "ignore" | "allow" => Ok(Self::Off),
            "note" | "info" => Ok(Self::Note),
            "warning" | "warn" => Ok(Self::Warning),
            "error" | "deny" => Ok(Self::Error),
            other => Err(D::Error::unknown_variant(
                other,
                &["off", "note", "warning", "error"],
            )),
        }
    }
}

impl<'de> Deserialize<'de> for FailOn {
    fn deserialize<D: Deserializer<'de>>(setting: D) -> std::result::Result<Self, D::Error> {
        match typed::word(setting)?.as_str() {
            "error" | "errors" => Ok(Self::Error),
            "warning" | "warnings" | "warn" => Ok(Self::Warning),
            "drift" => Ok(Self::Drift),
            other => Err(D::Error::unknown_variant(
                other,
                &["error", "warning", "drift"],
            )),
        }
    }
}

impl Rendering {
    pub fn apply(self, settings: &mut Settings) {
        settings.namespace = self.namespace.or(settings.namespace.take());
        settings.release_name = self.release_name.or(settings.release_name.take());
        settings.values.extend(self.values);
        load::vars::merge(&mut settings.vars, self.vars);
    }
}

impl Config {
    /// The nearest config file at or above the current folder, within its repository.
    pub fn locate(view: &View) -> Option<String> {
        let here = paths::absolute(".");
        let has_one = |folder: &Path| {
            [view, &view.on_disk()]
                .iter()
                .any(|view| view.is_file(&folder.join(CONFIG_NAME)))
        };
        let folder = here
            .ancestors()
            .find(|folder| has_one(folder) || folder.join(".git").exists())?;
        has_one(folder).then(|| paths::display_name(&paths::from_here(&folder.join(CONFIG_NAME))))
    }

    pub fn parse(file: Arc<File>, path: &str) -> Result<Self> {
        let fault = |error: toml::de::Error| explain(&file, &error);
        let table: toml::Table = toml::from_str(&file.text).map_err(fault)?;
        let version = table
            .get("version")
            .and_then(|it| it.as_integer().or_else(|| it.as_str()?.parse().ok()));
        super::check_version(&file.name, version, 1, "version = 1")?;
        let config: Self = toml::from_str(&file.text).map_err(fault)?;
        for id in config.rules.keys() {
            let line = file.line_of(id.span().start);
            Rule::require(id.get_ref()).map_err(|failure| Failure {
                message: format!("{}:{line}: {}", file.name, failure.message),
                ..failure
            })?;
        }
        for (name, pair) in &config.pairs {
            let mut taken = BTreeSet::new();
            if let Some(twice) = pair.matches.values().find(|ours| !taken.insert(*ours)) {
                return Err(Failure::new(format!(
                    "{}: the pair {name} matches two objects with {twice}",
                    file.name
                )));
            }
        }
        Ok(Self {
            folder: Path::new(path).parent().unwrap_or(Path::new("")).to_owned(),
            file: Some(file),
            ..config
        })
    }

    /// One of its paths, from the current folder.
    pub fn path(&self, path: &str) -> String {
        let local = |path| {
            let joined = self.folder.join(path);
            paths::display_name(&if joined.starts_with("..") {
                paths::relative(&paths::absolute("."), &paths::absolute(joined))
            } else {
                joined
            })
        };
        files::split_revision(path).map_or_else(
            || local(path),
            |(revision, path)| format!("git:{revision}:{}", local(path)),
        )
    }

    pub fn paths(&self, paths: &[String]) -> Vec<String> {
        paths.iter().map(|path| self.path(path)).collect()
    }

    pub fn levels(&self) -> foldhash::HashMap<&'static Rule, Level> {
        self.rules
            .iter()
            .filter_map(|(id, level)| Some((Rule::named(id.get_ref())?, *level)))
            .collect()
    }

    pub fn ledger(&self) -> String {
        self.path(self.ledger.as_deref().unwrap_or(super::LEDGER_NAME))
    }

    /// Reads the files of variables, each of which gives way to the `vars` beside it.
    pub fn read_vars_files(&mut self, view: &View) -> Result<()> {
        let merged = |files: &[String], own: &Vars| {
            let mut vars = Vars::new();
            self.paths(files)
                .iter()
                .try_for_each(|file| load::vars::add_file(&mut vars, &view.input(file)?))?;
            load::vars::merge(&mut vars, own.clone());
            Ok(vars)
        };
        let of_pairs = self
            .pairs
            .values()
            .map(|pair| merged(&pair.vars_files, &pair.vars));
        let (top, of_pairs) = (
            merged(&self.vars_files, &self.vars)?,
            of_pairs.collect::<Result<Vec<_>>>()?,
        );
        self.vars = top;
        self.pairs
            .values_mut()
            .zip(of_pairs)
            .for_each(|(pair, vars)| pair.vars = vars);
        Ok(())
    }

    /// Where the base of a pair is kept. Any name gives one file in that folder.
    pub fn kept_base(&self, pair: &str) -> String {
        let spelled = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_".contains(&byte) {
            true => char::from(byte).to_string(),
            false => format!("%{byte:02X}"),
        };
        self.path(&format!(
            ".kcheck/{}.base",
            pair.bytes().map(spelled).collect::<String>()
        ))
    }

    pub fn baseline(&self) -> Option<String> {
        self.baseline.as_ref().map(|path| self.path(path))
    }

    pub fn pair(&self, name: &str) -> Result<&PairConfig> {
        self.pairs.get(name).ok_or_else(|| {
            let names: Vec<&str> = self.pairs.keys().map(String::as_str).collect();
            Failure::new(format!("there is no pair named {name}")).help(match names[..] {
                [] => format!("give both UPSTREAM and OURS, or name the pair in {CONFIG_NAME}"),
                _ => format!("{CONFIG_NAME} has {}", crate::text::list(&names, "and")),
            })
        })
    }

    pub fn settings(&self, pair: Option<&PairConfig>) -> Result<Settings> {
        let mut settings = Settings {
            partial: self.partial,
            offline: self.offline,
            searches_chart_options: self.chart_options.unwrap_or(true),
            crds: self.paths(&self.crds),
            vars_files: self.paths(&self.vars_files),
            kustomize_args: self.kustomize_args.clone(),
            excludes: self.excludes()?,
            ..Settings::default()
        };
        if let Some((text, file)) = self.kube_version.as_ref().zip(self.file.as_ref()) {
            let at = |message| {
                Failure::new(format!(
                    "{}:{}: {message}",
                    file.name,
                    file.line_of(text.span().start)
                ))
            };
            // As a number, 1.30 is 1.3, so it is read as it is written.
            let written = text.get_ref().as_str().unwrap_or(&file.text[text.span()]);
            settings.versions = written.parse().map_err(at)?;
        }
        settings.timeout = self.timeout.map_or(settings.timeout, Duration::from_secs);
        let rendering = |namespace: &Option<String>,
                         release_name: &Option<String>,
                         values,
                         vars: &Vars| Rendering {
            namespace: namespace.clone(),
            release_name: release_name.clone(),
            values: self.paths(values),
            vars: vars.clone(),
        };
        rendering(
            &self.namespace,
            &self.release_name,
            &self.values,
            &self.vars,
        )
        .apply(&mut settings);
        if let Some(pair) = pair {
            rendering(
                &pair.namespace,
                &pair.release_name,
                &pair.values,
                &pair.vars,
            )
            .apply(&mut settings);
            settings.vars_files.extend(self.paths(&pair.vars_files));
            let matches = pair
                .matches
                .iter()
                .map(|(theirs, ours)| [theirs.clone(), ours.clone()])
                .collect();
            settings.mapping = Mapping {
                matches,
                tracked: pair.track.clone(),
                ..pair.map.clone()
            };
        }
        Ok(settings)
    }

    fn excludes(&self) -> Result<Option<Excludes>> {
        if self.exclude.is_empty() {
            return Ok(None);
        }
        let fault = |error: ignore::Error| Failure::new(format!("{CONFIG_NAME}: exclude: {error}"));
        let mut builder = GitignoreBuilder::new(paths::absolute(&self.folder));
        for pattern in &self.exclude {
            builder.add_line(None, pattern).map_err(fault)?;
        }
        Ok(Some(Excludes(Arc::new(builder.build().map_err(fault)?))))
    }
}

/// serde names the unknown word first, and then those that it knows, each in backticks.
pub(super) fn explain(file: &File, error: &toml::de::Error) -> Failure {
    let line = file.line_of(error.span().map_or(0, |span| span.start));
    let words: Vec<&str> = error.message().split('`').skip(1).step_by(2).collect();
    match words
        .split_first()
        .filter(|_| error.message().starts_with("unknown"))
    {
        Some((word, known)) => {
            let help = match closest(word, known.iter().copied()) {
                Some(meant) => format!("did you mean {meant}?"),
                None => format!("here it may be one of {}", known.join(", ")),
            };
            let what = if error.message().starts_with("unknown field") {
                "key"
            } else {
                "value"
            };
            Failure::new(format!("{}:{line}: unknown {what} {word}", file.name)).help(help)
        }
        None => Failure::new(format!("{}:{line}: {}", file.name, error.message())),
    }
}
