//! Words in which kcheck's own are kept apart from the user's, so that each format can escape and shorten them.

use std::fmt::Display;

use crate::template::hole;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Phrase(Vec<Part>);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Part {
    Own(String),
    Quoted(String),
    List {
        items: Vec<Phrase>,
        joint: &'static str,
        most: usize,
    },
}

impl Phrase {
    /// For words that no input can influence.
    pub fn own(words: impl Display) -> Self {
        Self::default().say(words)
    }

    pub fn quoted(text: impl Display) -> Self {
        Self::default().quote(text)
    }

    pub fn say(mut self, words: impl Display) -> Self {
        self.0.push(Part::Own(words.to_string()));
        self
    }

    pub fn quote(mut self, text: impl Display) -> Self {
        self.0
            .push(Part::Quoted(hole::display(&text.to_string()).into_owned()));
        self
    }

    pub fn then(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// `a, b, c`, of which the short form names only `most`.
    pub fn quote_all<T: Display>(self, texts: impl IntoIterator<Item = T>, most: usize) -> Self {
        self.list(texts.into_iter().map(Self::quoted).collect(), ", ", most)
    }

    pub fn list(mut self, items: Vec<Self>, joint: &'static str, most: usize) -> Self {
        self.0.push(Part::List { items, joint, most });
        self
    }

    /// `quote` writes the user's text. Long lists are cut unless `is_whole`.
    pub fn write(&self, is_whole: bool, quote: &dyn Fn(&str) -> String) -> String {
        let write = |part: &Part| match part {
            Part::Own(words) => words.clone(),
            Part::Quoted(text) => quote(text),
            Part::List { items, joint, most } => {
                // "and 1 more" is no shorter than naming it.
                let shown = if is_whole || items.len() <= most.saturating_add(1) {
                    items.len()
                } else {
                    *most
                };
                let named: Vec<String> = items[..shown]
                    .iter()
                    .map(|item| item.write(is_whole, quote))
                    .collect();
                match items.len() - shown {
                    0 => named.join(joint),
                    rest => format!("{}{joint}and {rest} more", named.join(joint)),
                }
            }
        };
        self.0.iter().map(write).collect()
    }

    /// Changes the user's text in it, and leaves kcheck's own words.
    pub fn edit_quoted(&mut self, edit: &dyn Fn(&mut String)) {
        for part in &mut self.0 {
            match part {
                Part::Own(_) => {}
                Part::Quoted(text) => edit(text),
                Part::List { items, .. } => {
                    items.iter_mut().for_each(|item| item.edit_quoted(edit))
                }
            }
        }
    }

    pub fn to_plain(&self) -> String {
        self.write(true, &str::to_owned)
    }
}
