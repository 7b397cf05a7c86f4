//! Compiling, and each workload from source text to value. Run with `cargo bench -p agent-jit-benches`.

use std::error::Error;

use agent_jit_benches::{Runner, Workload};
use criterion::Criterion;

fn main() -> Result<(), Box<dyn Error>> {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    for workload in [Workload::small(), Workload::fan_out(), Workload::rows()] {
        let runner = Runner::new(&workload)?;
        assert_eq!(*runner.run(workload.source)?, workload.run_natively());
        let mut group = criterion.benchmark_group(workload.name);
        group.bench_function("compile", |bencher| bencher.iter(|| runner.compile(workload.source)));
        group.bench_function("run", |bencher| bencher.iter(|| runner.run(workload.source)));
        group.bench_function("native", |bencher| bencher.iter(|| workload.run_natively()));
    }
    criterion.final_summary();
    Ok(())
}
