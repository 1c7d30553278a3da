//! Whether a file is a template, and in which language.

use memchr::memmem;

use super::jinja::HEADER;
use super::layout::Layout;
use super::tree::split_word;
use super::{Dialect, terraform};

const JINJA_STATEMENTS: [&str; 11] = [
    "if", "for", "set", "raw", "include", "import", "from", "macro", "block", "extends", "with",
];
const GO_WORDS: [&str; 12] = [
    "if", "else", "end", "range", "with", "define", "include", "template", "toYaml", "tpl",
    "printf", "required",
];

/// Whether the name ends as a template's does.
pub fn has_template_extension(file_name: &str) -> bool {
    by_extension(file_name).is_some()
}

/// Whether a template makes a script or a page. A manifest that it quotes cannot be told from the text around it.
pub fn makes_script_or_page(file_name: &str, text: &str) -> bool {
    const EXTENSIONS: [&str; 8] = ["sh", "bash", "ps1", "py", "md", "rst", "adoc", "html"];

    let inner_extension = file_name.rsplit('.').nth(1).unwrap_or_default();
    match inner_extension {
        // A manifest may start with a line that applies it.
        "yaml" | "yml" => false,
        // A ConfigMap may be named after the file that it holds.
        _ if text
            .trim_start_matches(['-', '\r', '\n'])
            .starts_with("apiVersion:") =>
        {
            false
        }
        _ => EXTENSIONS.contains(&inner_extension) || text.starts_with("#!/"),
    }
}

fn by_extension(file_name: &str) -> Option<Dialect> {
    match file_name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "j2" | "jinja" | "jinja2" => Some(Dialect::Jinja),
        "tpl" | "tmpl" | "gotmpl" => Some(Dialect::Go),
        "tftpl" => Some(Dialect::Terraform),
        _ => None,
    }
}

/// The language that most of the tags are in. The extension only breaks a tie: `.tpl` is used for both.
pub fn dialect(file_name: &str, text: &str) -> Dialect {
    if text.starts_with(HEADER) {
        return Dialect::Jinja;
    }
    if by_extension(file_name) == Some(Dialect::Terraform)
        || has_terraform_directives(file_name, text)
    {
        return Dialect::Terraform;
    }
    let (mut jinja, mut go) = (0_usize, 0_usize);
    let mut resume = 0;
    for at in openers(text) {
        if at < resume {
            continue;
        }
        let code = text[at + 2..].trim_start_matches(['-', '+']).trim_start();
        let (word, rest) = split_word(code);
        let skip_past = |closer| {
            text[at..]
                .find(closer)
                .map_or(text.len(), |found| at + found)
        };
        match text.as_bytes()[at + 1] {
            b'%' if JINJA_STATEMENTS.contains(&word) => {
                jinja += 3;
                if word == "raw" {
                    resume = skip_past("endraw");
                }
            }
            b'#' => jinja += usize::from(!text[..at].ends_with('$')),
            b'{' => {
                resume = skip_past("}}");
                let has_argument = !word.is_empty()
                    && rest.starts_with(['.', '$', '"'])
                    && code[word.len()..].starts_with(' ');
                let is_go_word = GO_WORDS.contains(&word) && !code.starts_with("range(");
                if is_go_word || code.starts_with("/*") || code.starts_with(".Values") {
                    go += 3;
                } else if code.starts_with(['.', '$', '`']) || has_argument {
                    go += 1;
                } else if !word.is_empty() || code.starts_with('\'') {
                    jinja += 1;
                }
            }
            _ => {}
        }
    }
    if jinja + go == 0 && has_shared_extension(file_name) && terraform::has_own_interpolation(text)
    {
        return Dialect::Terraform;
    }
    match jinja.cmp(&go) {
        std::cmp::Ordering::Greater => Dialect::Jinja,
        std::cmp::Ordering::Less => Dialect::Go,
        std::cmp::Ordering::Equal => by_extension(file_name).unwrap_or(Dialect::Jinja),
    }
}

/// Whether the extension is one that templates of every language have.
fn has_shared_extension(file_name: &str) -> bool {
    file_name.ends_with(".tpl") || file_name.ends_with(".tmpl")
}

/// Whether Terraform's directives shape the file. Those in a string may be the data of a manifest, or of a template in
/// another language.
fn has_terraform_directives(file_name: &str, text: &str) -> bool {
    if !terraform::has_directive(text) {
        return false;
    }
    match first_line_with_tag(text) {
        Some(line) => terraform::has_directive(line),
        None => has_shared_extension(file_name),
    }
}

/// Whether YAML text has a tag where it cannot be data: outside scalars and comments.
pub fn has_tags_outside_strings(text: &str) -> bool {
    let text = text.trim_start_matches('\u{FEFF}');
    text.starts_with(HEADER) || first_line_with_tag(text).is_some()
}

/// The first line that has a tag outside scalars and comments.
fn first_line_with_tag(text: &str) -> Option<&str> {
    let bytes = text.as_bytes();
    let mut layout = Layout::default();
    let mut read = 0;
    let opens_tag = |at: &usize| {
        matches!(bytes.get(at + 1), Some(b'{' | b'%' | b'#'))
            || terraform::is_directive(&bytes[at.saturating_sub(1)..])
    };
    for at in memchr::memchr_iter(b'{', bytes).filter(opens_tag) {
        if at < read {
            continue;
        }
        // No scalar crosses a document marker, so earlier documents need no reading.
        let mut markers =
            memmem::rfind_iter(&bytes[read..at], "\n---").map(|found| read + found + 1);
        read = markers
            .find(|&start| bytes[start + 3].is_ascii_whitespace())
            .unwrap_or(read);
        while read <= at {
            let end =
                memchr::memchr(b'\n', &bytes[read..]).map_or(text.len(), |found| read + found + 1);
            if layout.feed(&text[read..end]) {
                return Some(&text[read..end]);
            }
            read = end;
        }
    }
    None
}

fn openers(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b'{', bytes)
        .filter(|at| matches!(bytes.get(at + 1), Some(b'{' | b'%' | b'#')))
}
