//! What a history is made of, and how one is generated.

use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

#[derive(Debug, Clone)]
pub(super) struct History {
    /// The job. Each caller has the same one, in a world of its own.
    pub(super) steps: Vec<Step>,
    /// For each caller, what happens around its first requests. Nothing disturbs the later ones.
    pub(super) callers: Vec<Vec<Turn>>,
    pub(super) answering: Option<Answering>,
    pub(super) has_receipts: bool,
    pub(super) has_small_store: bool,
    /// In milliseconds.
    pub(super) store_latency: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Send,
    /// A write whose result has a schema.
    Pay,
    /// A write that overlaps with its like.
    Cast,
    /// A write that the program tries again if it fails.
    Retry,
    /// A write of the time.
    Stamp,
    /// It adds to a file, which it reads just before.
    Append,
    /// The same, but the file is read at the start of the program.
    LateAppend,
    /// An append, and then a write of what the file has become, which a rehearsal gets wrong.
    Echo,
    /// A write, and another with its id.
    Link,
    /// A write, and another with something computed from its id.
    Stage,
}

/// When the person who approves answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Answering {
    AtOnce,
    AfterWait,
    /// In a request of its own.
    Later,
}

/// What happens before and during one request.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Turn {
    pub(super) mishap: Option<Mishap>,
    /// It comes before the request, and an edit also while a person decides.
    pub(super) interlude: Option<Interlude>,
    /// How the caller changes the program, if the last one failed.
    pub(super) rewrite: Option<Rewrite>,
    pub(super) forgets_resume: bool,
    pub(super) prefers_old_data: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mishap {
    /// After this many of the request's writes.
    Write(usize, Fault),
    /// The future is dropped after it has been pending this often.
    Kill(usize),
    /// After this many milliseconds.
    Cancel(u64),
    LostReply,
    /// The caller stops waiting after this many milliseconds, and sends the request again.
    Resend {
        after: u64,
        has_slow_reads: bool,
    },
    Refusal,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    Fail,
    LostBefore,
    LostAfter,
    PanicBefore,
    PanicAfter,
    FaultyResult,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Interlude {
    /// Someone changes every file.
    Edit,
    OtherRun {
        is_fresh: bool,
        fails: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Rewrite {
    Reword,
    Reverse,
    AddBefore(Step),
    AddAfter(Step),
    LeaveOutFinished,
    /// From loops to straight code, or back.
    Restyle,
}

fn step() -> impl Strategy<Value = Step> {
    use Step::*;
    select(vec![
        Send, Send, Send, Pay, Cast, Cast, Retry, Stamp, Append, LateAppend, LateAppend, Echo,
        Link, Stage, Stage,
    ])
}

/// Sends and casts come in groups, so that there is something to loop over.
fn steps() -> impl Strategy<Value = Vec<Step>> {
    let group = (step(), 1..=3_usize).prop_map(|(step, count)| match step {
        Step::Send | Step::Cast => vec![step; count],
        _ => vec![step],
    });
    vec(group, 2..=5).prop_map(|groups| groups.concat())
}

fn mishap() -> impl Strategy<Value = Mishap> {
    use Fault::*;
    let fault = select(vec![
        Fail,
        Fail,
        Fail,
        LostBefore,
        LostAfter,
        PanicBefore,
        PanicAfter,
        FaultyResult,
    ]);
    prop_oneof![
        10 => (select(vec![0, 0, 1, 1, 1, 2, 3]), fault).prop_map(|(after, fault)| Mishap::Write(after, fault)),
        3 => (0..20_usize).prop_map(Mishap::Kill),
        2 => (0..60_u64).prop_map(Mishap::Cancel),
        1 => Just(Mishap::LostReply),
        2 => (0..60_u64, any::<bool>())
            .prop_map(|(after, has_slow_reads)| Mishap::Resend { after, has_slow_reads }),
        1 => Just(Mishap::Refusal),
    ]
}

fn turn() -> impl Strategy<Value = Turn> {
    let interlude = prop_oneof![
        Just(Interlude::Edit),
        any::<(bool, bool)>().prop_map(|(is_fresh, fails)| Interlude::OtherRun { is_fresh, fails }),
    ];
    let rewrite = prop_oneof![
        2 => Just(Rewrite::Reword),
        1 => select(vec![Rewrite::Reverse, Rewrite::LeaveOutFinished]),
        1 => Just(Rewrite::Restyle),
        1 => step().prop_map(Rewrite::AddBefore),
        1 => step().prop_map(Rewrite::AddAfter),
    ];
    let disturbances =
        (option::weighted(0.8, mishap()), option::of(interlude), option::of(rewrite));
    (disturbances, weighted(0.25), weighted(0.15)).prop_map(
        |((mishap, interlude, rewrite), forgets_resume, prefers_old_data)| Turn {
            mishap,
            interlude,
            rewrite,
            forgets_resume,
            prefers_old_data,
        },
    )
}

pub(super) fn history() -> impl Strategy<Value = History> {
    let answering = select(vec![Answering::AtOnce, Answering::AfterWait, Answering::Later]);
    let host = (option::of(answering), any::<bool>(), weighted(0.25), select(vec![0, 1, 7]));
    (steps(), vec(vec(turn(), 2..=7), 1..=2), host).prop_map(
        |(steps, callers, (answering, has_receipts, has_small_store, store_latency))| History {
            steps,
            callers,
            answering,
            has_receipts,
            has_small_store,
            store_latency,
        },
    )
}
