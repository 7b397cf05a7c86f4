//! A workflow's state: the run, its events, and how much of Temporal's room they have used.

use std::cell::OnceCell;
use std::sync::Arc;
use std::time::Duration;

use jimu_cli::{Setup, Summary};
use jimu_core::{Command, Ending, Error, Plan, Refusal, Revision, Run};

use crate::messages::{
    Assignment, Errand, LogPlace, MAX_PAYLOAD_BYTES, Opening, Page, Pulse, Room, Standing, Told,
    VERSION, payload_bytes,
};

#[derive(Debug, Default)]
pub(crate) struct Journal {
    run: Run,
    /// One event a line.
    log: String,
    line_starts: Vec<usize>,
    /// The activity that is out, and its assignment once that has been asked for.
    out: Option<(Errand, OnceCell<String>)>,
    room: Room,
    payload_bytes: usize,
    history_events: u32,
    updates: u32,
}

/// When something happens, as the workflow sees it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Moment {
    pub(crate) unix_time: Duration,
    pub(crate) history_events: u32,
}

impl Journal {
    pub(crate) fn open(opening: Opening, now: Moment) -> Result<Self, String> {
        let Opening { version, run, plan, setup, room, .. } = opening;
        if version != VERSION {
            return Err(format!(
                "the run has format version {version}, and this worker reads only {VERSION}"
            ));
        }
        let run = Run::named(&run).map_err(|error| error.to_string())?;
        let mut journal = Self { run, room, ..Self::default() };
        journal.tell(Told { command: Command::Propose(plan, setup), after: None }, now)?;
        Ok(journal)
    }

    pub(crate) fn run(&self) -> &Run {
        &self.run
    }

    /// Why nothing more may start, if the run has used its room.
    pub(crate) fn fullness(&self) -> Option<String> {
        let Room { bytes, history_events, updates } = self.room;
        let used = match () {
            () if self.payload_bytes.max(self.log.len()) >= bytes => {
                format!("{bytes} bytes of plans and reports")
            }
            () if self.history_events >= history_events => {
                format!("{history_events} events of history")
            }
            () if self.updates >= updates => format!("{updates} commands"),
            () => return None,
        };
        Some(format!(
            "The run has reached its limit of {used}, which keeps it within what Temporal allows a workflow. \
             It can still be read and cancelled. Start the remaining domains as a new run."
        ))
    }

    /// Any Temporal client can send an update, so nothing that the command checks is taken on trust.
    pub(crate) fn admit(&self, told: &Told) -> Result<(), String> {
        let Told { command, after } = told;
        let is_start = matches!(command, Command::Propose(..) | Command::Resume(_));
        if after.is_some_and(|after| after != self.run.length()) {
            return Err("the run has changed since it was read".to_owned());
        }
        if is_start && self.out.is_some() {
            return Err(Refusal::Running.to_string());
        }
        if let Some(full) =
            self.fullness().filter(|_| !matches!(command, Command::Pause | Command::Cancel))
        {
            return Err(full);
        }
        if payload_bytes(told) > MAX_PAYLOAD_BYTES {
            return Err(format!("the command is past the limit of {MAX_PAYLOAD_BYTES} bytes"));
        }
        if let Command::Propose(plan, setup) = command {
            Plan::checked_again(Arc::as_ref(plan).clone()).map_err(|error| error.to_string())?;
            <Setup as serde::Deserialize>::deserialize(setup)
                .map_err(|error| format!("the setup is not valid: {error}"))?;
        }
        self.run.decide(command.clone()).map(drop).map_err(|refusal| refusal.to_string())
    }

    pub(crate) fn tell(&mut self, told: Told, now: Moment) -> Result<(), String> {
        let admitted = self.admit(&told);
        self.updates += 1;
        self.payload_bytes += payload_bytes(&told);
        admitted.and_then(|()| self.record(told.command, now).map_err(|error| error.to_string()))
    }

    pub(crate) fn record(&mut self, command: Command, now: Moment) -> Result<(), Error> {
        self.history_events = now.history_events;
        for recorded in self.run.decide_at(command, now.unix_time)? {
            self.run.fold(&recorded)?;
            self.line_starts.push(self.log.len());
            self.log.extend([&serde_json::to_string(&recorded).unwrap_or_default(), "\n"]);
        }
        Ok(())
    }

    /// What should be going on now.
    pub(crate) fn errand(&self) -> Option<Errand> {
        self.run.job().map(|job| Errand {
            run: self.run.id().to_owned(),
            attempt: job.attempt,
            stage: job.stage,
        })
    }

    /// The setup that was approved with the plan in force.
    pub(crate) fn setup(&self) -> Option<Setup> {
        self.run.approved().and_then(Setup::of)
    }

    pub(crate) fn send_out(&mut self, errand: Errand) {
        self.out = Some((errand, OnceCell::new()));
    }

    /// Takes in how an errand ended. If it was paused or cancelled meanwhile, the run refuses that.
    pub(crate) fn take_back(
        &mut self,
        Errand { attempt, .. }: Errand,
        ending: Ending,
        now: Moment,
    ) -> Result<(), Error> {
        self.out = None;
        self.payload_bytes += payload_bytes(&ending);
        let retries = self.setup().map_or(0, |setup| setup.retries);
        match self.record(Command::Finished { attempt, ending, retries }, now) {
            Err(Error::Refused(Refusal::Superseded | Refusal::Cancelled)) => Ok(()),
            recorded => recorded,
        }
    }

    pub(crate) fn standing(&self) -> Standing {
        Standing {
            summary: Summary::from(&self.run),
            approval_digest: self.run.pending().map(Revision::approval_digest),
        }
    }

    pub(crate) fn pulse(&self) -> Pulse {
        Pulse { events: self.run.length(), is_busy: self.out.is_some() }
    }

    pub(crate) fn log(&self, LogPlace { from, skip }: LogPlace) -> Page {
        let start = usize::try_from(from).ok().and_then(|from| self.line_starts.get(from).copied());
        Page::of(&self.log, start.unwrap_or(self.log.len()).saturating_add(skip))
    }

    /// Nothing, unless `errand` is out and still wanted.
    pub(crate) fn assignment(&self, errand: &Errand, skip: usize) -> Option<Page> {
        let (_, text) = self.out.as_ref().filter(|(out, _)| out == errand)?;
        let (job, setup) = (self.run.job()?, self.setup()?);
        let write =
            || serde_json::to_string(&Assignment { setup, order: job.order() }).unwrap_or_default();
        Some(Page::of(text.get_or_init(write), skip))
    }
}
