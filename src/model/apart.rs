//! An object that is checked by itself, and is not among those that are applied together.

use std::path::PathBuf;

use super::Object;

/// An object as it is written in a file that no build made into output.
#[derive(Clone)]
pub struct Apart {
    /// Its forms, of which a plain manifest has one.
    pub family: Vec<Object>,
    pub standing: Standing,
}

/// Why an object is apart, which decides what can be said of it.
#[derive(Clone)]
pub enum Standing {
    /// Its file lies beside the kustomization in this folder, which does not list it.
    Unlisted(PathBuf),
    /// It is a whole object of a build that was not rendered. The build may set the fields with these names.
    Whole(Vec<&'static str>),
    /// It is only a part of what a build would make: a patch, a template, or an object that patches change. Those may
    /// remove or replace the fields with these names.
    Part(Vec<String>),
}
