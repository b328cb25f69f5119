//! A table that any reporter can draw, and its plain-text form.

use console::{Alignment, Style, measure_text_width, pad_str};

use super::text::printable;

const COLUMN_GAP: &str = "  ";

pub struct Table {
    pub title: String,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
    /// Sentences to go under the table.
    pub notes: Vec<String>,
}

pub struct Column {
    pub heading: String,
    pub is_numeric: bool,
}

#[derive(Clone)]
pub struct Cell {
    pub text: String,
    pub tone: Tone,
}

/// What a piece of text means to the reader; each reporter picks the colour.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Quiet,
    Good,
    Notable,
    Bad,
}

impl Table {
    pub fn new(title: &str, columns: impl IntoIterator<Item = Column>) -> Self {
        let columns = columns.into_iter().collect();
        Self { title: printable(title), columns, rows: Vec::new(), notes: Vec::new() }
    }

    pub fn note(&mut self, note: &str) {
        self.notes.push(printable(note));
    }

    /// The table for a terminal. Columns that do not fit in `width` go on in a further block,
    /// under the first column again.
    pub fn to_text(&self, width: usize) -> String {
        let headings: Vec<_> =
            self.columns.iter().map(|column| Cell::toned(&column.heading, Tone::Quiet)).collect();
        let lines = || [&headings].into_iter().chain(&self.rows);
        let widths: Vec<_> = (0..self.columns.len())
            .map(|index| {
                lines().map(|row| measure_text_width(&row[index].text)).fold(0, usize::max)
            })
            .collect();

        let mut text = format!("{}\n", Style::new().bold().apply_to(&self.title));
        for block in blocks(&widths, width).iter().filter(|_| !self.rows.is_empty()) {
            for row in lines() {
                let mut line = String::new();
                for &index in block {
                    let is_numeric = self.columns[index].is_numeric;
                    let alignment = if is_numeric { Alignment::Right } else { Alignment::Left };
                    let painted = row[index].tone.paint(&row[index].text);
                    line += COLUMN_GAP;
                    line += &pad_str(&painted, widths[index], alignment, None);
                }
                text += line.trim_end();
                text.push('\n');
            }
        }
        self.notes.iter().fold(text, |text, note| text + COLUMN_GAP + note + "\n") + "\n"
    }
}

/// Groups the columns so that each group, led by the first column, fits in `limit`.
fn blocks(widths: &[usize], limit: usize) -> Vec<Vec<usize>> {
    let mut blocks = vec![vec![0]];
    for index in 1..widths.len() {
        let block = blocks.last_mut().expect("there is always a block");
        let needed: usize =
            block.iter().chain([&index]).map(|&index| widths[index] + COLUMN_GAP.len()).sum();
        if needed > limit && block.len() > 1 {
            blocks.push(vec![0, index]);
        } else {
            block.push(index);
        }
    }
    blocks
}

impl Column {
    pub fn text(heading: &str) -> Self {
        Self { heading: printable(heading), is_numeric: false }
    }

    pub fn number(heading: impl ToString) -> Self {
        Self { heading: printable(&heading.to_string()), is_numeric: true }
    }
}

impl Cell {
    pub fn new(text: impl ToString) -> Self {
        Self::toned(text, Tone::Plain)
    }

    pub fn toned(text: impl ToString, tone: Tone) -> Self {
        Self { text: printable(&text.to_string()), tone }
    }
}

impl Tone {
    /// The text in this tone's colour, if standard output takes colours.
    pub fn paint(self, text: &str) -> String {
        let style = match self {
            Self::Plain => Style::new(),
            Self::Quiet => Style::new().dim(),
            Self::Good => Style::new().green(),
            Self::Notable => Style::new().yellow(),
            Self::Bad => Style::new().red().bold(),
        };
        style.apply_to(text).to_string()
    }
}
