//! Why a request was not carried out. None of these changes a run.

use crate::InvalidPlan;
use crate::store::StoreError;

/// Any failure of [`Jimu`](crate::Jimu) or [`Runs`](crate::Runs).
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The plan cannot be run.
    #[error(transparent)]
    Invalid(#[from] InvalidPlan),
    /// The run's state does not allow it.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The store failed, or someone else has the run.
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// A [`Command`](crate::Command) that a run's state does not allow.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The answer is for a plan that is not the one awaiting an answer.
    #[error(
        "that digest is not the plan awaiting approval; the plan or its commands were edited, or it was already answered"
    )]
    WrongDigest,
    /// The plan awaits approval, or was rejected.
    #[error("the plan has not been approved")]
    NotApproved,
    /// An attempt is under way.
    #[error("the run is going on now")]
    Running,
    /// No attempt is under way.
    #[error("the run is not going on")]
    NotRunning,
    /// Every domain has passed.
    #[error("every domain has passed; name one with `from` to do it again")]
    Finished,
    /// The run was cancelled, which is final.
    #[error("the run was cancelled")]
    Cancelled,
    /// `from` names no domain that has been reached.
    #[error("`from` must name a domain that has been reached, and {0:?} is not one")]
    BadFrom(String),
    /// `audit_only` was asked of a domain with no output that still stands.
    #[error("domain `{0}` has no finished work to audit")]
    NothingToAudit(String),
    /// The result is from an attempt that is no longer under way.
    #[error("that attempt was paused or replaced")]
    Superseded,
}
