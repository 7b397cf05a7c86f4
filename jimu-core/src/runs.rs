//! Runs in a store: reading them, recording commands, and following their events.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};

use agent_jit_adapter::Clock;
use futures::channel::mpsc;

use crate::store::{EventStore, StoreError};
use crate::{Command, Error, Recorded, Run};

struct Subscriber {
    sender: mpsc::UnboundedSender<(String, Recorded)>,
    /// One event can be both recorded here and seen by a run going on here.
    sent: HashSet<(String, u64)>,
}

impl Subscriber {
    /// Tells whether it still listens.
    fn send(&mut self, run: &str, recorded: &Recorded) -> bool {
        !self.sent.insert((run.to_owned(), recorded.sequence))
            || self.sender.unbounded_send((run.to_owned(), recorded.clone())).is_ok()
    }
}

/// All that can be done with runs without starting an agent. Clones share the store and the subscribers.
#[derive(Clone)]
pub struct Runs {
    store: Arc<dyn EventStore>,
    pub(crate) clock: Arc<dyn Clock>,
    subscribers: Arc<Mutex<Vec<Subscriber>>>,
}

impl Runs {
    /// The runs in `store`, on the system's clock.
    #[cfg(not(target_family = "wasm"))]
    pub fn new(store: impl EventStore + 'static) -> Self {
        Self::on_clock(store, Arc::new(agent_jit_adapter::SystemClock::default()))
    }

    /// The same on another clock.
    pub fn on_clock(store: impl EventStore + 'static, clock: Arc<dyn Clock>) -> Self {
        Self { store: Arc::new(store), clock, subscribers: Arc::default() }
    }

    /// The store, for listing runs and reading their events.
    pub fn store(&self) -> &dyn EventStore {
        &*self.store
    }

    /// From now on, each event that is recorded here or seen by a run going on here, with its run's id.
    /// An event is sent once, and is durable by then.
    pub fn subscribe(&self) -> mpsc::UnboundedReceiver<(String, Recorded)> {
        let (sender, events) = mpsc::unbounded();
        let subscriber = Subscriber { sender, sent: HashSet::new() };
        self.subscribers.lock().unwrap_or_else(PoisonError::into_inner).push(subscriber);
        events
    }

    /// A new id for a run.
    pub fn new_id(&self) -> String {
        let id = Run::unnamed(self.clock.unix_time()).id().to_owned();
        // A plan under an id that is taken would be a revision of that run, whoever's it is.
        if matches!(self.store.caller(&id), Ok(Some(_))) { self.new_id() } else { id }
    }

    /// The run as its events have it, or one with none if the id is free.
    pub(crate) fn load_or_new(&self, id: &str) -> Result<Run, StoreError> {
        let mut run = Run::named(id)?;
        self.store.events(id, 0)?.iter().try_for_each(|recorded| run.fold(recorded))?;
        Ok(run)
    }

    /// The run as its events have it.
    ///
    /// # Errors
    /// There is no such run, or it cannot be read.
    pub fn load(&self, id: &str) -> Result<Run, StoreError> {
        Some(self.load_or_new(id)?)
            .filter(|run| run.length() > 0)
            .ok_or_else(|| StoreError::NotFound(id.to_owned()))
    }

    /// The run as it really stands: one whose owner has died shows as paused. Nothing is written.
    ///
    /// # Errors
    /// As for [`load`](Self::load).
    pub fn inspect(&self, id: &str) -> Result<Run, Error> {
        let mut run = self.load(id)?;
        // An owner that has just finished gave the run up after its last event.
        if run.job().is_some() && !self.store.is_owned(id)? && !self.catch_up(&mut run)? {
            return run.with_presumed_crash();
        }
        Ok(run)
    }

    /// Records a pause, a cancellation or a person's answer. The owner, in whatever process, sees it and stops its agent.
    ///
    /// # Errors
    /// There is no such run, its state does not allow it, or the store fails.
    pub fn tell(&self, id: &str, command: Command) -> Result<Run, Error> {
        let mut run = self.load(id)?;
        loop {
            match self.record(&mut run, "", command.clone()) {
                Err(Error::Store(StoreError::Conflict(_))) if self.catch_up(&mut run)? => {}
                recorded => return recorded.map(|()| run),
            }
        }
    }

    /// Stores the events that `command` gives, if nobody has written since `run` was read, and only then applies them.
    ///
    /// # Errors
    /// The run's state does not allow it, someone else wrote first, or the store fails.
    pub fn record(&self, run: &mut Run, caller: &str, command: Command) -> Result<(), Error> {
        run.forget_presumed_crash();
        let events = run.decide_at(command, self.clock.unix_time())?;
        self.store.append(run.id(), caller, &events)?;
        Ok(self.take_in(run, events)?)
    }

    /// Applies what others have written, and tells whether there was any.
    pub(crate) fn catch_up(&self, run: &mut Run) -> Result<bool, StoreError> {
        let events = self.store.events(run.id(), run.length())?;
        let has_news = !events.is_empty();
        self.take_in(run, events).map(|()| has_news)
    }

    fn take_in(&self, run: &mut Run, events: Vec<Recorded>) -> Result<(), StoreError> {
        let mut subscribers = self.subscribers.lock().unwrap_or_else(PoisonError::into_inner);
        for recorded in events {
            run.fold(&recorded)?;
            subscribers.retain_mut(|subscriber| subscriber.send(run.id(), &recorded));
        }
        Ok(())
    }
}

impl std::fmt::Debug for Runs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Runs").finish_non_exhaustive()
    }
}
