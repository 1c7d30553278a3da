//! How far a line is indented.

/// The number of spaces that a line starts with. A tab is no indentation in YAML.
pub fn indentation(line: &str) -> usize {
    line.bytes().take_while(|&byte| byte == b' ').count()
}
