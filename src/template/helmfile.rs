//! Expands a Go template as helmfile does, with all that the repository says for its data.
//!
//! A string of the data that has a hole in it is unknown, and so is a key that the data lacks. No function here reads the
//! machine's environment, runs a program or fetches a secret: a call of such a function gives a hole.

use std::cell::Cell;

use foldhash::HashMap;
use minijinja::Value;

use super::context::Context;
use super::tree::Node;
use super::{Dialect, Error, Expansion, Vars, convert, expand_nodes, go, hole};

/// How many `tpl` and `include` calls one template may make, and how deep they may nest.
const MOST_CALLS: usize = 2000;
const DEEPEST_CALL: usize = 12;

/// What a template may ask about files, by their paths from its own folder. `None` means that the answer is unknown.
pub trait Files {
    fn read(&self, path: &str) -> Option<String>;
    fn is_file(&self, path: &str) -> Option<bool>;
    fn is_folder(&self, path: &str) -> Option<bool>;
    /// The paths of the files in a folder.
    fn list(&self, path: &str) -> Option<Vec<String>>;
}

/// What a template shares with the templates that it calls.
pub(super) struct Scope<'a> {
    pub files: &'a dyn Files,
    /// The body of each `define` by its name, with the text that it is part of.
    definitions: HashMap<&'a str, (&'a str, &'a [Node<'a>])>,
    calls: Cell<usize>,
    depth: Cell<usize>,
}

/// Expands a template whose `.` is `data`. `helpers` are the texts of the `_*.tpl` files beside it.
pub fn expand(
    text: &str,
    data: &serde_json::Value,
    helpers: &[&str],
    files: &dyn Files,
) -> Result<Expansion, Error> {
    let nodes = go::parse(text)?;
    let parsed_helpers: Vec<(&str, Vec<Node<'_>>)> = helpers
        .iter()
        .map(|helper| (*helper, go::parse(helper).unwrap_or_default()))
        .collect();

    let mut scope = Scope {
        files,
        definitions: HashMap::default(),
        calls: Cell::new(0),
        depth: Cell::new(0),
    };
    for (helper, helper_nodes) in &parsed_helpers {
        scope.define_all(helper, helper_nodes);
    }
    scope.define_all(text, &nodes);

    scope.expand(text, &nodes, convert::from_json(data))
}

impl<'a> Scope<'a> {
    fn define_all(&mut self, text: &'a str, nodes: &'a [Node<'a>]) {
        for (name, arm) in super::chart::defines(nodes) {
            self.definitions.insert(name, (text, &arm.body));
        }
    }

    fn expand(&self, text: &str, nodes: &[Node<'_>], dot: Value) -> Result<Expansion, Error> {
        let no_vars = Vars::new();
        let mut context = Context::new(&no_vars);
        context.helmfile = Some((self, dot));
        expand_nodes(text, nodes, Dialect::Go, context)
    }

    /// The result of `tpl`.
    pub fn render(&self, text: &str, dot: &Value) -> Option<String> {
        self.call(text, &go::parse(text).ok()?, dot)
    }

    /// The result of `include`.
    pub fn include(&self, name: &str, dot: &Value) -> Option<String> {
        let (text, body) = self.definitions.get(name)?;
        self.call(text, body, dot)
    }

    /// The text that some nodes write, unless an unknown value decides which lines it has.
    fn call(&self, text: &str, nodes: &[Node<'_>], dot: &Value) -> Option<String> {
        let depth = self.depth.get();
        if self.calls.get() >= MOST_CALLS || depth >= DEEPEST_CALL {
            return None;
        }

        self.calls.set(self.calls.get() + 1);
        self.depth.set(depth + 1);
        let expansion = self.expand(text, nodes, dot.clone());
        self.depth.set(depth);

        let mut variants = expansion.ok()?.variants;
        let last = variants.pop()?.text;
        let is_settled = variants.iter().all(|variant| variant.text == last);
        (is_settled && !last.contains(hole::SPLICE)).then_some(last)
    }
}
