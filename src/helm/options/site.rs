//! Tells under which YAML keys a template writes a value, from the indentation of its text.

/// Stands in a line for what a tag has written.
const WRITTEN: char = '\u{1}';

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Position {
    /// Lines of their own below the key.
    #[default]
    Block,
    /// All that follows `key:` on its line.
    Value,
    /// All that follows `-` on its line.
    Item,
    /// A key, or a piece of a longer text.
    Part,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Site {
    /// The outermost first.
    pub keys: Vec<String>,
    pub position: Position,
}

/// Follows the text of one template.
#[derive(Default)]
pub struct Cursor {
    /// Where the template is included.
    outer: Site,
    /// The keys whose values are still being written, each with its column.
    open: Vec<(usize, String)>,
    line: String,
}

impl Cursor {
    pub fn within(outer: Site) -> Self {
        Self {
            outer,
            ..Self::default()
        }
    }

    pub fn write(&mut self, text: &str) {
        for (number, piece) in text.split('\n').enumerate() {
            if number > 0 {
                self.end_line();
            }
            self.line.push_str(piece);
        }
    }

    pub fn write_unknown(&mut self) {
        self.line.push(WRITTEN);
    }

    pub fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        let content = line.trim_start_matches([' ', '-']);
        if line.trim().is_empty() || content.starts_with(['#', WRITTEN]) && !content.contains(':') {
            return;
        }

        let column = line.len() - content.len();
        self.open.retain(|(own, _)| *own < column);
        if let Some((key, "" | "|" | "|-" | ">" | ">-")) = split_key(content) {
            self.open.push((column, key.to_owned()));
        }
    }

    /// The site of lines that are indented so far.
    pub fn block_site(&mut self, indent: usize) -> Site {
        self.end_line();

        // A list may stand in the column of its key.
        self.site(indent + 1, Position::Block)
    }

    /// The site of what is written next. `ends_line` says that nothing but a quote follows it.
    pub fn inline_site(&self, ends_line: bool) -> Site {
        let content = self.line.trim_start_matches([' ', '-']);
        let column = self.line.len() - content.len();
        let marks = self.line[..column].trim();
        let content = content.trim_end_matches(['"', '\'']);

        if let Some((key, rest)) = split_key(content) {
            let is_whole = rest.is_empty() && ends_line;
            let position = if is_whole {
                Position::Value
            } else {
                Position::Part
            };
            let mut site = self.site(column, position);
            site.keys.push(key.to_owned());
            return site;
        }

        match (content, marks) {
            ("", "-") if ends_line => self.site(column, Position::Item),
            ("", "") if ends_line && self.open.is_empty() => self.outer.clone(),
            ("", "") if ends_line => self.site(column + 1, Position::Block),
            _ => self.site(column, Position::Part),
        }
    }

    fn site(&self, column: usize, position: Position) -> Site {
        let mut keys = self.outer.keys.clone();
        for (own, key) in &self.open {
            if *own < column {
                keys.push(key.clone());
            }
        }
        Site { keys, position }
    }
}

fn split_key(content: &str) -> Option<(&str, &str)> {
    let (key, rest) = content.split_once(':')?;
    let is_key = !key.contains(' ') && (rest.is_empty() || rest.starts_with([' ', '\r']));
    is_key.then(|| (key.trim_matches('"'), rest.trim()))
}
