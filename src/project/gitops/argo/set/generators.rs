//! Runs one generator of an ApplicationSet, with those nested in it, and filters the result by its `selector`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::parameters::{Language, Parameters, flatten};
use super::{clusters, git};
use crate::load::vars;
use crate::model::{Obstacle, selector};
use crate::project::gitops::argo::checkout::Checkout;
use crate::project::gitops::argo::not_followed::{Followed, NotFollowed};
use crate::project::gitops::argo::{data_file, derived};
use crate::template::hole;

/// A generator that would give more Applications than this is not followed.
const MOST_GENERATED: usize = 2000;

/// Argo CD takes a matrix or a merge inside another, but none inside that.
const DEEPEST_NESTING: usize = 2;

/// Runs the generators of one set.
pub struct Generators<'a> {
    pub checkout: Checkout<'a>,
    pub language: Language,
    /// The files that the generators have read.
    pub looked_at: Vec<PathBuf>,
}

/// Where a generator stands among others.
#[derive(Clone, Copy)]
struct Nesting<'a> {
    depth: usize,
    /// In the second generator of a matrix, the parameters of the first.
    outer: &'a Parameters,
}

impl Generators<'_> {
    /// The parameters that one entry of the set's `generators` gives.
    pub fn run(&mut self, entry: &Value) -> Followed<Vec<Parameters>> {
        let nesting = Nesting {
            depth: 0,
            outer: &Parameters::new(),
        };
        self.selected(entry, nesting)
    }

    fn selected(&mut self, entry: &Value, nesting: Nesting<'_>) -> Followed<Vec<Parameters>> {
        let mut generators = entry.as_object().into_iter().flatten();
        let Some((kind, generator)) =
            generators.find(|(key, value)| *key != "selector" && value.is_object())
        else {
            return Err(invalid("an entry of its generators is empty"));
        };

        let mut all = self.generate(kind, generator, nesting)?;
        check_count(all.len())?;

        if entry["selector"].is_object() {
            all.retain(|parameters| may_select(&entry["selector"], parameters));
        }
        Ok(all)
    }

    fn generate(
        &mut self,
        kind: &str,
        generator: &Value,
        nesting: Nesting<'_>,
    ) -> Followed<Vec<Parameters>> {
        let language = self.language;

        let mut all = match kind {
            "matrix" | "merge" if nesting.depth >= DEEPEST_NESTING => {
                return Err(invalid("its generators are nested too deeply"));
            }
            "matrix" => return self.matrix(generator, nesting),
            "merge" => return self.merge(generator, nesting),
            "list" => return self.list(&self.filled(generator, nesting)?),
            "git" => {
                let git = self.filled(generator, nesting)?;
                git::generate(&git, language, self.checkout, &mut self.looked_at)?
            }
            "clusters" => {
                let selector = &self.filled(generator, nesting)?["selector"];
                let clusters = clusters::generate(selector, self.checkout, &mut self.looked_at);
                clusters
                    .into_iter()
                    .map(|cluster| language.shape(cluster))
                    .collect()
            }
            "clusterDecisionResource" => {
                let description = format!(
                    "clusters decided by {}",
                    generator["name"].as_str().unwrap_or("a resource")
                );
                vec![language.shape(clusters::unknown_cluster(&description, json!({})))]
            }
            "plugin" => {
                return Err(NotFollowed::new(
                    Obstacle::Plugin,
                    "a plugin generates its Applications",
                ));
            }
            _ => {
                let reason = format!("its {kind} generator asks a server");
                return Err(NotFollowed::new(Obstacle::UnknownInput, reason));
            }
        };

        for parameters in &mut all {
            language.add_values(generator, parameters, nesting.outer)?;
        }
        if generator["flatList"] == true {
            return Ok(vec![Parameters::from_iter([(
                "clusters".to_owned(),
                all.into(),
            )])]);
        }
        Ok(all)
    }

    /// A generator with the parameters of the matrix's first generator filled in. Its `values` and `template` are left
    /// out, since those need its own parameters too.
    fn filled(&self, generator: &Value, nesting: Nesting<'_>) -> Followed<Value> {
        let mut generator = generator.clone();
        if let Some(fields) = generator.as_object_mut() {
            fields.retain(|key, _| key != "values" && key != "template");
        }

        if nesting.outer.is_empty() {
            return Ok(generator);
        }
        self.language.fill(&generator, nesting.outer)
    }

    fn list(&self, list: &Value) -> Followed<Vec<Parameters>> {
        let mut elements = items(&list["elements"]).to_vec();

        let text = list["elementsYaml"].as_str().unwrap_or_default();
        match data_file::values_in(text).as_deref() {
            Ok([]) => {}
            Ok([Value::Array(more), ..]) => elements.extend_from_slice(more),
            _ => elements.push(text.into()),
        }
        if list["elements"].is_string() {
            elements.push(list["elements"].clone());
        }

        let mut all = Vec::new();
        for element in elements {
            match element {
                Value::Object(parameters) => all.push(self.language.shape(parameters)),
                _ if has_holes(&element) => {
                    return Err(NotFollowed::unknown("the list of elements"));
                }
                _ => return Err(invalid("the elements of its list are not mappings")),
            }
        }
        Ok(all)
    }

    /// Each set of the first generator joined with each set of the second. Where both have a name, the first wins.
    fn matrix(&mut self, matrix: &Value, nesting: Nesting<'_>) -> Followed<Vec<Parameters>> {
        let [first, second] = items(&matrix["generators"]) else {
            return Err(invalid("a matrix needs exactly two generators"));
        };
        let depth = nesting.depth + 1;

        let mut product = Vec::new();
        for of_first in self.selected(first, Nesting { depth, ..nesting })? {
            let mut outer = of_first.clone();
            vars::merge(&mut outer, nesting.outer.clone());

            for mut joined in self.selected(
                second,
                Nesting {
                    depth,
                    outer: &outer,
                },
            )? {
                vars::merge(&mut joined, of_first.clone());
                product.push(joined);
            }
            check_count(product.len())?;
        }
        Ok(product)
    }

    /// The sets of the first generator, each overridden by the sets of the later ones that have the same `mergeKeys`.
    fn merge(&mut self, merge: &Value, nesting: Nesting<'_>) -> Followed<Vec<Parameters>> {
        let keys: Vec<&str> = items(&merge["mergeKeys"])
            .iter()
            .filter_map(Value::as_str)
            .collect();
        let (first, later) = match items(&merge["generators"]) {
            [first, later @ ..] if !later.is_empty() && !keys.is_empty() => (first, later),
            _ => {
                return Err(invalid(
                    "a merge needs mergeKeys and at least two generators",
                ));
            }
        };
        let nesting = Nesting {
            depth: nesting.depth + 1,
            ..nesting
        };

        let mut merged = self.selected(first, nesting)?;
        for generator in later {
            for overriding in self.selected(generator, nesting)? {
                for base in &mut merged {
                    match have_same_keys(base, &overriding, &keys) {
                        Some(true) => vars::merge(base, overriding.clone()),
                        Some(false) => {}
                        None => forget_overridable(base, &overriding),
                    }
                }
            }
        }
        Ok(merged)
    }
}

fn invalid(reason: &str) -> NotFollowed {
    NotFollowed::new(Obstacle::Failed, reason)
}

fn check_count(count: usize) -> Followed<()> {
    if count > MOST_GENERATED {
        return Err(invalid(&format!(
            "it generates more than {MOST_GENERATED} Applications"
        )));
    }
    Ok(())
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn has_holes(value: &Value) -> bool {
    value.as_str().is_some_and(hole::has_holes)
}

/// A selector takes the flat parameters for labels. A set is kept where a hole decides.
fn may_select(selector: &Value, parameters: &Parameters) -> bool {
    let both = json!({"selector": selector, "labels": flatten(parameters)});
    let Some(document) = derived::document_of(&both) else {
        return true;
    };

    let root = document.root();
    selector::selector_matches(root.get("selector"), root.get("labels")) != Some(false)
}

/// `None` if a hole decides.
fn have_same_keys(base: &Parameters, other: &Parameters, keys: &[&str]) -> Option<bool> {
    let mut is_certain = true;
    for key in keys {
        let values = [base.get(*key), other.get(*key)];
        if values[0] == values[1] {
            continue;
        }
        if !values.into_iter().flatten().any(has_holes) {
            return Some(false);
        }
        is_certain = false;
    }
    is_certain.then_some(true)
}

/// Puts a hole for each parameter that `overriding` would change, when it is not known whether it applies. A parameter
/// that is a hole already stays the same one, so that an unknown cluster keeps its description.
fn forget_overridable(base: &mut Parameters, overriding: &Parameters) {
    for (key, new) in overriding {
        match (base.get_mut(key), new) {
            (Some(Value::Object(old)), Value::Object(new)) => forget_overridable(old, new),
            (Some(old), _) if old == new || has_holes(old) => {}
            _ => {
                base.insert(key.clone(), hole::marker(key).into());
            }
        }
    }
}
