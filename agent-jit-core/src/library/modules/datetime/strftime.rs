//! `strftime`, as CPython on Linux gives it in the C locale.

use std::fmt::Write;

use jiff::civil::DateTime;

use super::civil::{self, DAY_NAMES, MONTH_NAMES, SECOND, abbreviate};
use super::iso;
use crate::value::{Fallible, Fault, Heap};

/// What there is to format.
pub(crate) struct Fields {
    civil: DateTime,
    offset: Option<i64>,
    zone_name: Option<String>,
}

/// What one directive stands for.
enum Piece<'a> {
    Number { value: i64, width: usize, padding: char },
    Text(&'a str),
    Format(&'static str),
}

impl Fields {
    pub(crate) fn new(civil: DateTime, offset: Option<i64>, zone_name: Option<String>) -> Self {
        Self { civil, offset, zone_name }
    }
}

pub(crate) fn format(heap: &Heap, fields: &Fields, format: &str) -> Fallible<String> {
    let mut text = String::new();
    let mut rest = format;
    while let Some((literal, directive)) = rest.split_once('%') {
        heap.step(2)?;
        heap.check_room(text.len())?;
        text.push_str(literal);
        let mut characters = directive.chars();
        let mut flag = None;
        let mut letter = characters.next();
        if let Some('-' | '_' | '0' | '^') = letter {
            flag = letter;
            letter = characters.next();
        }
        rest = characters.as_str();
        match (flag, letter) {
            (None, None) => text.push('%'),
            (None, Some('f')) => _ = write!(text, "{:06}", civil::microsecond(fields.civil.time())),
            (None, Some('z')) => text.extend(fields.offset.map(|size| iso::offset_text(size, ""))),
            (None, Some('Z')) => text.extend(fields.zone_name.as_deref()),
            (_, Some(letter)) if let Some(piece) = piece(fields, letter) => {
                text += &render(heap, fields, piece, flag)?;
            }
            // The C library copies a directive that it does not know.
            (None, Some(letter)) if !"123456789#+EOs".contains(letter) => {
                text.extend(['%', letter])
            }
            _ => {
                let directive: String = flag.into_iter().chain(letter).collect();
                return Err(Fault::unsupported(format!("strftime does not support %{directive}")));
            }
        }
    }
    text.push_str(rest);
    Ok(text)
}

fn render(heap: &Heap, fields: &Fields, piece: Piece<'_>, flag: Option<char>) -> Fallible<String> {
    let text = match piece {
        Piece::Number { value, width, padding } => match (flag, padding) {
            (Some('-'), _) => value.to_string(),
            (Some('_'), _) | (None | Some('^'), ' ') => format!("{value:width$}"),
            _ => format!("{value:0width$}"),
        },
        // This one stays in lower case whatever the flag.
        Piece::Text(text @ ("am" | "pm")) => return Ok(text.to_owned()),
        Piece::Text(text) => text.to_owned(),
        Piece::Format(inner) => format(heap, fields, inner)?,
    };
    Ok(if flag == Some('^') { text.to_ascii_uppercase() } else { text })
}

fn piece(fields: &Fields, letter: char) -> Option<Piece<'static>> {
    let civil = fields.civil;
    let zeros = |value, width| Piece::Number { value, width, padding: '0' };
    let spaces = |value| Piece::Number { value, width: 2, padding: ' ' };
    let year = i64::from(civil.year());
    let hour = i64::from(civil.hour());
    let weekday = civil::weekday(civil.date());
    let day_of_year = i64::from(civil.day_of_year());
    let day_name = DAY_NAMES.get(weekday as usize)?;
    let month_name = MONTH_NAMES.get(civil.month() as usize - 1)?;
    Some(match letter {
        'Y' => zeros(year, 1),
        'y' => zeros(year % 100, 2),
        'C' => zeros(year / 100, 1),
        'm' => zeros(civil.month().into(), 2),
        'd' => zeros(civil.day().into(), 2),
        'e' => spaces(civil.day().into()),
        'j' => zeros(day_of_year, 3),
        'H' => zeros(hour, 2),
        'k' => spaces(hour),
        'I' => zeros((hour + 11) % 12 + 1, 2),
        'l' => spaces((hour + 11) % 12 + 1),
        'M' => zeros(civil.minute().into(), 2),
        'S' => zeros(civil.second().into(), 2),
        'u' => zeros(weekday + 1, 1),
        'w' => zeros((weekday + 1) % 7, 1),
        'U' => zeros((day_of_year + 6 - (weekday + 1) % 7) / 7, 2),
        'W' => zeros((day_of_year + 6 - weekday) / 7, 2),
        'G' => zeros(civil.iso_week_date().year().into(), 1),
        'g' => zeros(i64::from(civil.iso_week_date().year()) % 100, 2),
        'V' => zeros(civil.iso_week_date().week().into(), 2),
        // The C library ignores the offset here, which is right only for UTC.
        's' if fields.offset.unwrap_or(0) == 0 => {
            zeros(civil::since_epoch(civil).div_euclid(SECOND), 1)
        }
        'A' => Piece::Text(day_name),
        'a' => Piece::Text(abbreviate(day_name)),
        'B' => Piece::Text(month_name),
        'b' | 'h' => Piece::Text(abbreviate(month_name)),
        'p' => Piece::Text(if hour < 12 { "AM" } else { "PM" }),
        'P' => Piece::Text(if hour < 12 { "am" } else { "pm" }),
        'n' => Piece::Text("\n"),
        't' => Piece::Text("\t"),
        '%' => Piece::Text("%"),
        'c' => Piece::Format("%a %b %e %H:%M:%S %Y"),
        'D' | 'x' => Piece::Format("%m/%d/%y"),
        'F' => Piece::Format("%Y-%m-%d"),
        'T' | 'X' => Piece::Format("%H:%M:%S"),
        'R' => Piece::Format("%H:%M"),
        'r' => Piece::Format("%I:%M:%S %p"),
        _ => return None,
    })
}
