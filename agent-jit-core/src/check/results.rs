//! The builtins and methods whose result has the same type whatever they are given.

use super::calls::Arguments;
use super::dicts::DictClass;
use super::record::Record;
use super::shape::{Flags, Part, Shape};
use super::{Checker, Place};
use crate::library;
use crate::value::Class;

/// A result that holds none of the arguments.
#[derive(Clone, Copy)]
pub(super) enum Gives {
    Scalar(Flags),
    ListOf(Flags),
    /// An object of the class with this name.
    Object(&'static str),
    MatchOrNone,
    Matches,
    /// Dicts of strings, under keys that only the run knows.
    TextRows,
    /// A value whose type is not followed.
    Unknown,
}

const TEXT: Gives = Gives::Scalar(Flags::STR);
const INT: Gives = Gives::Scalar(Flags::INT);
const FLOAT: Gives = Gives::Scalar(Flags::FLOAT);
const BOOL: Gives = Gives::Scalar(Flags::BOOL);

/// An object of the library's class with this name.
pub(super) fn instance<'m>(name: &str) -> Shape<'m> {
    library::class_named(name).map_or(Shape::any(), |class| Part::Instance(class).into())
}

/// For a builtin or a constructor, by its full name.
pub(super) fn of_function(path: &str) -> Option<Gives> {
    Some(match path {
        "str" | "repr" | "ascii" | "format" | "chr" | "hex" | "oct" | "bin" | "json.dumps"
        | "shell_quote" | "shlex.quote" | "now" | "today" | "add_days" => TEXT,
        "int" | "ord" | "hash" | "math.floor" | "math.ceil" | "math.trunc" => INT,
        "float" | "math.sqrt" | "time.time" | "days_between" | "hours_between" => FLOAT,
        "callable" => BOOL,
        "print" | "time.sleep" => Gives::Scalar(Flags::NONE),
        "re.search" | "re.match" | "re.fullmatch" => Gives::MatchOrNone,
        "re.finditer" => Gives::Matches,
        "re.compile" => Gives::Object("Pattern"),
        "datetime.datetime"
        | "datetime.datetime.now"
        | "datetime.datetime.utcnow"
        | "datetime.datetime.today"
        | "datetime.datetime.fromordinal"
        | "datetime.datetime.fromisocalendar"
        | "datetime.datetime.strptime"
        | "datetime.datetime.combine"
        | "datetime.datetime.fromisoformat"
        | "datetime.datetime.fromtimestamp"
        | "datetime.datetime.utcfromtimestamp" => Gives::Object("datetime"),
        "datetime.date"
        | "datetime.date.today"
        | "datetime.date.fromisoformat"
        | "datetime.date.fromtimestamp"
        | "datetime.date.fromordinal"
        | "datetime.date.fromisocalendar" => Gives::Object("date"),
        "datetime.time" | "datetime.time.fromisoformat" => Gives::Object("time"),
        "datetime.timezone" => Gives::Object("timezone"),
        "zoneinfo.ZoneInfo" => Gives::Object("ZoneInfo"),
        "datetime.timedelta" => Gives::Object("timedelta"),
        "decimal.Decimal" | "decimal.Decimal.from_float" => Gives::Object("Decimal"),
        "io.StringIO" => Gives::Object("StringIO"),
        "parse_csv" => Gives::TextRows,
        "json.loads" | "divmod" | "pow" => Gives::Unknown,
        _ => match path.split_once('.')? {
            ("math" | "re" | "base64" | "hashlib" | "os" | "urllib" | "bisect", name)
                if !name.starts_with("insort") =>
            {
                Gives::Unknown
            }
            ("str", name) => return of_method("str", name),
            _ => return None,
        },
    })
}

fn of_method(class: &'static str, name: &str) -> Option<Gives> {
    Some(match (class, name) {
        ("str", "split" | "rsplit" | "splitlines") => Gives::ListOf(Flags::STR),
        ("str", "find" | "rfind" | "index" | "rindex" | "count") => INT,
        ("str", "startswith" | "endswith") => BOOL,
        ("str", _) if name.starts_with("is") => BOOL,
        ("str", "encode") => Gives::Scalar(Flags::BYTES),
        (
            "str",
            "lower" | "upper" | "title" | "capitalize" | "casefold" | "swapcase" | "strip"
            | "lstrip" | "rstrip" | "replace" | "join" | "format" | "format_map" | "zfill"
            | "ljust" | "rjust" | "center" | "removeprefix" | "removesuffix",
        )
        | ("bytes", "decode" | "hex")
        | ("StringIO", "getvalue") => TEXT,
        ("Pattern", "search" | "match" | "fullmatch") => Gives::MatchOrNone,
        ("Pattern", "finditer") => Gives::Matches,
        ("datetime" | "date" | "time", "isoformat" | "strftime") => TEXT,
        ("datetime" | "date" | "time", "replace" | "astimezone")
        | ("Decimal", "quantize" | "normalize" | "to_integral_value" | "sqrt" | "scaleb") => {
            Gives::Object(class)
        }
        ("datetime", "time" | "timetz") => Gives::Object("time"),
        ("datetime" | "date", "weekday" | "isoweekday" | "toordinal") => INT,
        ("datetime", "date") => Gives::Object("date"),
        ("datetime", "timestamp") | ("timedelta", "total_seconds") => FLOAT,
        ("str" | "Pattern" | "datetime" | "date" | "Decimal" | "StringIO", _) => Gives::Unknown,
        _ => return None,
    })
}

impl<'m> Checker<'m> {
    pub(super) fn give(
        &mut self,
        gives: Gives,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Shape<'m> {
        for argument in arguments.all() {
            self.heap.escape_callables(argument);
        }
        match gives {
            Gives::Scalar(flags) => flags.into(),
            Gives::ListOf(flags) => self.heap.list(place.site, &flags.into()),
            Gives::Object(class) => instance(class),
            Gives::MatchOrNone => instance("Match").or(Flags::NONE),
            Gives::Matches => self.heap.iterator(place.site, &instance("Match")),
            Gives::TextRows => {
                let record = Record::mapping(Flags::STR.into(), Flags::STR.into());
                let row = self.new_dict(place.site, DictClass::Plain, record);
                self.heap.list(place.site, &row)
            }
            Gives::Unknown => Shape::any(),
        }
    }

    /// A method of anything but a sequence or a dict.
    pub(super) fn object_method(
        &mut self,
        class: Option<&'static Class>,
        name: &str,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Shape<'m> {
        match class.and_then(|class| of_method(class.name, name)) {
            Some(gives) => self.give(gives, arguments, place),
            None => self.unmodelled(arguments),
        }
    }
}
