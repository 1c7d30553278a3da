//! What kustomize or Helm said of a build that failed.

use std::sync::{Arc, LazyLock};

use foldhash::HashSet;
use regex::Regex;

use super::addresses::without_passwords;
use super::lines::{Line, words};
use super::names::{names_object, sounds_secret};
use super::own_words::PHRASES;
use super::scan::is_kustomization;
use super::values::{Values, is_in_word};
use super::{HIDDEN, Redacted};
use crate::text::File;

/// Words of the programs' own, which settings often have as values.
const COMMON: &str = "true false null error Error default template file name value type string yaml json info debug \
    warning nil map list kind Secret Opaque add replace remove data stringData";

/// After these, a message goes on to quote input that may have been computed or fetched, so that no file holds it.
const QUOTING: [&str; 8] = [
    "unknown anchor ",
    "literal source",
    "]: line ",
    "iterate over ",
    "invalid map key: ",
    "\"data\"",
    "\"stringData\"",
    "stringData:",
];

/// The message without any secret or private value. `read` is every text file that the build read.
pub fn program_message(message: &str, read: &[Arc<File>]) -> String {
    let message = &*without_passwords(message);
    let mut survey = Survey {
        names: COMMON.split(' ').collect(),
        phrases: PHRASES.to_vec(),
        may_build_secret: message.contains("Secret") || message.contains("/charts/"),
        ..Survey::default()
    };
    for file in read {
        survey.add_file(file);
    }

    let Survey {
        mut secret,
        mut settings,
        public,
        names,
        phrases,
        may_build_secret,
    } = survey;
    secret.retain(|value| !names.contains(value));
    secret.retain_words(|word| !public.contains(word));
    settings.retain(|value| may_build_secret && !names.contains(value) && !public.contains(value));

    let own_words: HashSet<&str> = phrases.iter().flat_map(|phrase| words(phrase)).collect();
    let is_public =
        |word: &str| public.contains(word) || names.contains(word) || own_words.contains(word);
    let message = secret.cut_from(
        &without_quoted_input(message, may_build_secret),
        &phrases,
        &is_public,
    );
    settings.cut_from(&message, &phrases, &is_public)
}

/// What the files of a build tell about the words that its message may have.
#[derive(Default)]
struct Survey<'a> {
    secret: Values,
    /// The values in files of values or variables, any of which a Secret may take.
    settings: Values,
    /// The words of the lines that may be shown, and all keys.
    public: HashSet<&'a str>,
    /// The names of files and objects.
    names: HashSet<&'a str>,
    /// What the programs say, and what templates make them say.
    phrases: Vec<&'a str>,
    may_build_secret: bool,
}

impl<'a> Survey<'a> {
    fn add_file(&mut self, file: &'a File) {
        self.names
            .extend(words(&file.name).chain(file.name.split(['/', '\\'])));
        let redacted = Redacted::new(file);
        let is_template = file.name.contains("templates/");
        let is_settings = is_settings(file, is_template);
        if is_template {
            self.phrases.extend(failure_messages(&file.text));
        }

        for (index, text) in file.text.lines().enumerate() {
            let line = Line::new(text, 0);
            let is_secret_helper =
                is_template && file.name.ends_with(".tpl") && sounds_secret(text);
            if redacted.is_private() {
                self.may_build_secret = true;
                self.add_setting(&line);
                self.secret.add_line(text, false);
            } else if is_settings && names_object(line.key) && line.key != "name" {
                self.names.insert(line.scalar());
            } else if is_settings {
                self.add_setting(&line);
            } else if redacted.line(index + 1).is_none() || is_secret_helper {
                self.may_build_secret = true;
                self.secret.add_line(text, is_template);
            } else {
                self.add_public(&line, &file.name);
            }
            self.public.extend(words(line.key).chain([line.key]));
        }
    }

    fn add_setting(&mut self, line: &Line<'_>) {
        if line.is_comment() {
            return;
        }
        let assigned = line
            .value
            .split_once('=')
            .map(|(_, value)| value.trim_matches(['"', '\'']));
        let entries = line
            .scalar()
            .split(['{', '}', '[', ']', ','])
            .map(|entry| Line::new(entry, 0).scalar());
        for value in entries.chain([line.scalar()]).chain(assigned) {
            self.settings.add_whole(value);
        }
        if sounds_secret(line.key) {
            self.secret.add_line(line.text, false);
        }
    }

    fn add_public(&mut self, line: &Line<'a>, file_name: &str) {
        self.may_build_secret |= line.key == "secretGenerator" || line.scalar() == "Secret";
        self.public
            .extend(words(line.text).chain(line.text.split(|c| !is_in_word(c))));
        if line.key == "name" {
            self.names.insert(line.scalar());
        }
        if is_kustomization(file_name) && line.text.contains(".yaml") {
            self.names.extend(words(line.text));
        }
    }
}

/// Whether a file gives values or variables, and is no manifest, patch or template.
fn is_settings(file: &File, is_template: bool) -> bool {
    let is_of_manifest = |line: &str| {
        matches!(Line::new(line, 0).key, "apiVersion" | "op") || line.contains("\"apiVersion\"")
    };
    let is_named_values = file
        .name
        .rsplit('/')
        .next()
        .is_some_and(|name| name.contains("values"));
    is_named_values
        || !is_template && !is_kustomization(&file.name) && !file.text.lines().any(is_of_manifest)
}

/// The sentences that a template gives to `required` and `fail`, in the pieces between `printf`'s placeholders.
fn failure_messages(template: &str) -> impl Iterator<Item = &str> {
    static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\b(?:required|fail) +(?:\(printf +)?"([^"\n]+)""#).expect("it is valid")
    });
    let messages = MESSAGE
        .captures_iter(template)
        .filter_map(|found| found.get(1));
    messages
        .flat_map(|message| message.as_str().split('%'))
        .map(|piece| {
            piece
                .strip_prefix(['s', 'v', 'q', 'd'])
                .filter(|rest| rest.starts_with(' '))
                .unwrap_or(piece)
                .trim()
        })
        .filter(|piece| piece.contains(' '))
}

fn without_quoted_input(message: &str, may_build_secret: bool) -> String {
    let starts = QUOTING
        .iter()
        .filter_map(|mark| Some((message.find(mark)? + mark.len(), *mark)));
    let data = message
        .find("data:")
        .filter(|_| message.contains("kind: Secret"))
        .map(|at| (at + "data:".len(), ""));
    match starts.chain(data).min() {
        Some((end, "unknown anchor ")) => format!(
            "{}(a value that starts with * needs quotes)",
            &message[..end]
        ),
        Some((end, mark)) if may_build_secret || mark == "literal source" => {
            format!("{} {HIDDEN}", message[..end].trim_end())
        }
        _ => message.to_owned(),
    }
}

/// An address without its user, password and query, any of which may be a token.
pub fn without_credentials(address: &str) -> &str {
    let address = address.split('?').next().unwrap_or(address);
    address.rsplit_once('@').map_or(address, |(_, rest)| rest)
}
