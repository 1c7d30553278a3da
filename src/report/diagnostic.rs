//! Draws one finding with miette. It is handed only cleaned lines, so no secret or terminal escape can get through.

use std::ops::Range;

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, MietteError,
    MietteSpanContents, SourceCode, SourceSpan, SpanContents,
};

use super::alert::clean;
use super::{Options, Paint, summary};
use crate::finding::{Finding, Severity};
use crate::redact::Redacted;
use crate::text::{Place, Precision, count, printable, shorten};

const MOST_RELATED: usize = 2;

/// `file:line:column: error[rule] message`, as editors read it.
pub fn line(finding: &Finding, paint: Paint) -> String {
    let place = format!("{}:{}", finding.place, finding.place.column());
    format!(
        "{}: {} {}",
        printable(&place),
        heading(finding, paint),
        printable(&summary::title(finding))
    )
}

fn heading(finding: &Finding, paint: Paint) -> String {
    paint.severity(
        finding.severity,
        format!("{}[{}]", finding.severity.name(), finding.rule),
    )
}

pub fn draw(finding: &Finding, options: Options, text: &mut String) {
    let label = match finding.place.precision {
        Precision::Nearest if finding.path.is_root() => Some("the nearest source".to_owned()),
        Precision::Nearest => Some(format!("the nearest source of {}", finding.path)),
        _ => finding.label.clone(),
    };
    let shown = if options.all {
        usize::MAX
    } else {
        MOST_RELATED
    };
    let related = finding
        .related
        .iter()
        .take(shown)
        .map(|related| (&related.place, Some(clean(&related.message))));
    let mut places: Vec<_> = std::iter::once((&finding.place, label.as_deref().map(clean)))
        .chain(related)
        .collect();
    // The place to edit comes first, with its neighbours around it.
    let is_elsewhere = |place: &Place| {
        !std::sync::Arc::ptr_eq(&place.file, &finding.place.file)
            || place.line().abs_diff(finding.place.line()) > 1
    };
    places.sort_by_key(|(place, _)| (is_elsewhere(place), place.order()));

    let mut excerpt = Excerpt::default();
    let mut label = |(place, label): (&Place, _)| match std::ptr::eq(place, &finding.place) {
        true => LabeledSpan::new_primary_with_span(label, excerpt.add(place)),
        false => LabeledSpan::new_with_span(label, excerpt.add(place)),
    };
    let labels: Vec<LabeledSpan> = places.into_iter().map(&mut label).collect();
    let mut diagnostic = MietteDiagnostic::new(clean(&summary::title(finding))).with_labels(labels);
    diagnostic.help = finding.help.as_deref().map(clean).map(|help| {
        if finding.fixable {
            format!("{help} (`kcheck fix` can do this)")
        } else {
            help
        }
    });
    diagnostic.severity = Some(match finding.severity {
        Severity::Error => miette::Severity::Error,
        Severity::Warning => miette::Severity::Warning,
        Severity::Note => miette::Severity::Advice,
    });
    let theme = if options.paint.is_on {
        GraphicalTheme::unicode()
    } else {
        GraphicalTheme::unicode_nocolor()
    };
    let handler = GraphicalReportHandler::new_themed(theme)
        .with_context_lines(0)
        .with_wrap_lines(false);
    let mut drawn = String::new();
    match handler.render_report(
        &mut drawn,
        miette::Report::new(diagnostic)
            .with_source_code(excerpt)
            .as_ref(),
    ) {
        Ok(()) => {
            *text += &format!(
                "{}\n{}",
                heading(finding, options.paint),
                drawn.trim_start_matches('\n')
            )
        }
        Err(_) => *text += &format!("{}\n", line(finding, options.paint)),
    }
    if let Some(rest @ 1..) = finding.related.len().checked_sub(shown) {
        *text += &format!("  and {} (--all shows them)\n", count(rest, "more place"));
    }
    text.push('\n');
}

/// The labelled lines of any number of files, one after another.
#[derive(Default)]
struct Excerpt {
    text: String,
    lines: Vec<Line>,
}

struct Line {
    file: String,
    number: usize,
    column: usize,
    range: Range<usize>,
}

impl Excerpt {
    /// Adds the first line of a place, and says where the place is in the excerpt.
    fn add(&mut self, place: &Place) -> SourceSpan {
        let [before, marked, after] = pieces(place);
        let (file, number) = (printable(&place.file.name).into_owned(), place.line());
        let whole = format!("{before}{marked}{after}\n");
        let is_repeat = |last: &&Line| {
            (&last.file, last.number) == (&file, number) && self.text[last.range.clone()] == whole
        };
        let start = self
            .lines
            .last()
            .filter(is_repeat)
            .map_or(self.text.len(), |last| last.range.start);
        if start == self.text.len() {
            self.text += &whole;
            self.lines.push(Line {
                file,
                number,
                column: place.column(),
                range: start..self.text.len(),
            });
        }
        (start + before.len(), marked.len()).into()
    }
}

/// The text of a place's line before, in and after the place, each cut to a readable length.
pub fn pieces(place: &Place) -> [String; 3] {
    const MOST: usize = 70;
    let line = place.file.line_range(place.line());
    let Some(shown) = Redacted::new(&place.file).line(place.line()) else {
        return [
            "  ".to_owned(),
            "(hidden: the line may hold a secret)".to_owned(),
            String::new(),
        ];
    };
    let start = place.range().start.clamp(line.start, line.end);
    let end = place.range().end.clamp(start, line.end);
    let part = |range: Range<usize>| {
        shown
            .get(range.start - line.start..range.end - line.start)
            .unwrap_or_default()
    };
    let clean = |text: &str| printable(&text.replace('\t', " ")).into_owned();
    let before = part(line.start..start);
    let before = match before.char_indices().nth_back(MOST) {
        Some((cut, _)) => format!("…{}", &before[cut..]),
        None => before.to_owned(),
    };
    [
        clean(&before),
        clean(&shorten(part(start..end), MOST)),
        clean(&shorten(part(end..line.end), MOST)),
    ]
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let touches = |line: &&Line| {
            line.range.start < span.offset() + span.len().max(1) && span.offset() < line.range.end
        };
        let lines: Vec<&Line> = self.lines.iter().filter(touches).collect();
        // Refusing lines that are not neighbours makes miette draw them apart.
        let are_neighbours = lines
            .windows(2)
            .all(|two| two[0].file == two[1].file && two[0].number + 1 == two[1].number);
        let (Some(first), Some(last), true) = (lines.first(), lines.last(), are_neighbours) else {
            return Err(MietteError::OutOfBounds);
        };
        let range = first.range.start..last.range.end;
        let data = &self.text.as_bytes()[range.clone()];
        let (name, line, column) = (first.file.clone(), first.number - 1, first.column - 1);
        Ok(Box::new(MietteSpanContents::new_named(
            name,
            data,
            range.into(),
            line,
            column,
            lines.len(),
        )))
    }
}
