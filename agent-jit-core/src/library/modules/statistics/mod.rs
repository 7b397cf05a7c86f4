//! `statistics`.

mod exact;
mod floats;
mod order;

use exact::Spread;

use crate::library::{ClassEntry, Module};
use crate::value::{Builtin, Class, Fallible, Fault, Heap, Value, class};

static STATISTICS_ERROR: Class = Class::new("StatisticsError").extends(&class::VALUE_ERROR);

const DATA: &[&str] = &["data"];

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("mean", DATA, exact::mean),
        Builtin::native("harmonic_mean", &["data", "weights?"], exact::harmonic_mean),
        Builtin::native("variance", &["data", "xbar?"], |heap, arguments| {
            Spread::of_sample(heap, arguments)?.variance(heap)
        }),
        Builtin::native("pvariance", &["data", "mu?"], |heap, arguments| {
            Spread::of_population(heap, arguments)?.variance(heap)
        }),
        Builtin::native("stdev", &["data", "xbar?"], |heap, arguments| {
            Spread::of_sample(heap, arguments)?.deviation(heap)
        }),
        Builtin::native("pstdev", &["data", "mu?"], |heap, arguments| {
            Spread::of_population(heap, arguments)?.deviation(heap)
        }),
        Builtin::native("fmean", &["data", "weights?"], floats::mean),
        Builtin::native("geometric_mean", DATA, floats::geometric_mean),
        Builtin::native("covariance", &["x", "y"], floats::covariance),
        Builtin::native("correlation", &["x", "y"], floats::correlation),
        Builtin::native(
            "linear_regression",
            &["x", "y", "*", "proportional?"],
            floats::linear_regression,
        ),
        Builtin::native("median", DATA, order::median),
        Builtin::native("median_low", DATA, |heap, data| Ok(order::middle(heap, data)?.low)),
        Builtin::native("median_high", DATA, |heap, data| Ok(order::middle(heap, data)?.high)),
        Builtin::native("median_grouped", &["data", "interval?"], order::median_grouped),
        Builtin::native("quantiles", &["data", "*", "n?", "method?"], order::quantiles),
        Builtin::native("mode", DATA, |heap, arguments| {
            let modes = order::modes(heap, arguments)?;
            modes.first().copied().ok_or_else(|| error("no mode for empty data"))
        }),
        Builtin::native("multimode", DATA, |heap, arguments| {
            let modes = order::modes(heap, arguments)?;
            heap.new_list(modes)
        }),
    ],
    classes: &[ClassEntry::of(&STATISTICS_ERROR)],
    ..Module::named("statistics")
};

fn error(message: impl Into<String>) -> Fault {
    Fault::new(&STATISTICS_ERROR, message)
}

/// The items of an iterable, which must have at least `least`.
fn data_points(heap: &mut Heap, iterable: Value, least: usize) -> Fallible<Vec<Value>> {
    let items = heap.items(iterable)?;
    require_count(&items, least)?;
    heap.step(items.len())?;
    Ok(items)
}

fn require_count(items: &[Value], least: usize) -> Fallible<()> {
    if items.len() < least {
        let needed = if least == 1 { "one data point" } else { "two data points" };
        return Err(error(format!("this statistic requires at least {needed}")));
    }
    Ok(())
}
