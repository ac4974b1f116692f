//! Plain text laid out for a terminal: tables, sections and lists.

use console::style;
use splice_support::grouped;

/// `1 kernel`, `1,200 kernels`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as u64), if count == 1 { "" } else { "s" })
}

/// Rows with their columns lined up on the left.
pub fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> String {
    aligned(rows, |_| false)
}

/// Rows of equal length with their columns lined up, some on the right. A very long cell pushes only its own row aside.
pub fn aligned(rows: &[impl AsRef<[String]>], on_the_right: impl Fn(usize) -> bool) -> String {
    const WIDEST: usize = 80;
    let rows = || rows.iter().map(AsRef::as_ref);
    let width = |column: usize| rows().map(|row| row[column].chars().count()).filter(|&it| it <= WIDEST).max();
    let widths: Vec<_> = (0..rows().next().map_or(0, <[_]>::len)).map(|column| width(column).unwrap_or(0)).collect();
    let cell = |(column, (text, &width)): (usize, (&String, &usize))| match on_the_right(column) {
        true => format!("{text:>width$}  "),
        false => format!("{text:width$}  "),
    };
    let line = |row: &[String]| row.iter().zip(&widths).enumerate().map(cell).collect::<String>().trim_end().to_owned();
    rows().map(line).collect::<Vec<_>>().join("\n")
}

/// Each body that is not empty, under its title.
pub fn sections<T: std::fmt::Display>(sections: impl IntoIterator<Item = (T, String)>) -> String {
    let shown = sections.into_iter().filter(|(_, body)| !body.is_empty());
    shown.map(|(title, body)| format!("{}\n{}\n", style(indented(title).trim()).bold(), indented(body))).collect()
}

/// An item of a list, wrapped.
pub fn item(text: &str) -> String {
    const WIDTH: usize = 110;
    let mut lines = vec![String::from("-")];
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("  {word}")),
        }
    }
    lines.join("\n") + "\n"
}

/// Every line of `text`, moved right by two columns. Control characters from a kernel or a file become spaces.
pub fn indented(text: impl std::fmt::Display) -> String {
    let printable = |line: &str| line.replace(|letter: char| letter.is_control() && letter != '\t', " ");
    text.to_string().lines().map(|line| format!("  {}\n", printable(line))).collect()
}
