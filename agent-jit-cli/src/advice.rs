//! Errors advise arguments as a model sends them. A person needs the flags.

/// A line with the flag for each argument that `report` advises, if it advises any.
pub(crate) fn as_flags(report: &str) -> Option<String> {
    let mut flags = Vec::new();
    for run in between(report, "resume: \"", '"') {
        flags.push(format!("resume: \"{run}\" is --resume {run}"));
    }
    // Of two lists to choose from, only the first has the argument's name before it.
    let report_with_names = report.replace("\"] or [\"", "\"] or decide: [\"");
    for list in between(&report_with_names, "decide: [", ']') {
        let words = list.replace(['"', ' '], "");
        flags.push(format!("decide: [{list}] is --decide {words}"));
    }
    if report.contains("fresh: true") {
        flags.push("fresh: true is --fresh".to_owned());
    }
    if flags.is_empty() {
        return None;
    }
    Some(format!("On the command line, {}.", flags.join("; ")))
}

/// Each distinct text from `open` to `close`. A tool's words can be in a report too, so only plain ones count.
fn between<'r>(report: &'r str, open: &str, close: char) -> Vec<&'r str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-:…\", ".contains(c);
    let mut found = Vec::new();
    for rest in report.split(open).skip(1) {
        if let Some((inside, _)) = rest.split_once(close)
            && inside.chars().all(is_plain)
            && !found.contains(&inside)
        {
            found.push(inside);
        }
    }
    found
}
