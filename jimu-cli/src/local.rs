//! Runs that are kept in SQLite and carried out by this process.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use agent_jit_adapter::CallContext;
use futures::channel::mpsc::UnboundedReceiver;
use jimu_core::store::SqliteStore;
use jimu_core::{
    Agents, Command, Confirmer, Error, Jimu, Outcome, Plan, Recorded, Resume, Run, Runs,
};
use serde_json::json;

use crate::{Backend, Failure, Setup, Summary};

pub(crate) struct Local(Runs);

impl Local {
    pub(crate) fn open(state: Option<PathBuf>) -> Result<Self, Failure> {
        let directory = state
            .map_or_else(|| agent_jit_process::state_directory("jimu"), Ok)
            .map_err(Failure::setup)?;
        SqliteStore::open(&directory)
            .map(|store| Self(Runs::new(store)))
            .map_err(|error| Failure::setup(format!("{}: {error}", directory.display())))
    }

    fn jimu(&self, confirmer: impl Confirmer + 'static, setup: &Setup) -> Result<Jimu, Failure> {
        setup.require_programs().map_err(Failure::setup)?;
        let commands = Arc::new(setup.clone());
        let agents = Agents {
            confirmer: Arc::new(confirmer),
            sub_agent: commands.clone(),
            auditor: commands,
        };
        Ok(Jimu::new(self.0.clone(), agents).with_settings(setup.settings()))
    }
}

impl Backend for Local {
    async fn plan(
        &self,
        context: &CallContext,
        confirmer: impl Confirmer + 'static,
        id: Option<String>,
        plan: Plan,
        setup: &Setup,
    ) -> Result<Outcome, Failure> {
        let id = id.unwrap_or_else(|| self.0.new_id());
        Ok(self
            .jimu(confirmer, setup)?
            .plan(&setup.tools(), context, &id, plan, json!(setup))
            .await?)
    }

    async fn resume(
        &self,
        context: &CallContext,
        confirmer: impl Confirmer + 'static,
        run: Run,
        resume: Resume,
        setup: &Setup,
    ) -> Result<Outcome, Failure> {
        Ok(self.jimu(confirmer, setup)?.resume(&setup.tools(), context, run, resume).await?)
    }

    fn subscribe(&self) -> UnboundedReceiver<(String, Recorded)> {
        self.0.subscribe()
    }

    async fn tell(&self, id: &str, command: Command) -> Result<Run, Error> {
        self.0.tell(id, command)
    }

    async fn wait_for_release(&self, run: &Run) -> Result<bool, Error> {
        let store = self.0.store();
        for _ in 0..500 {
            if !store.is_owned(run.id())? || !store.events(run.id(), run.length())?.is_empty() {
                return Ok(true);
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(false)
    }

    async fn load(&self, id: &str) -> Result<Run, Error> {
        Ok(self.0.load(id)?)
    }

    async fn inspect(&self, id: &str) -> Result<Run, Error> {
        self.0.inspect(id)
    }

    async fn events(&self, id: &str) -> Result<Vec<Recorded>, Error> {
        Ok(self.0.store().events(self.0.load(id)?.id(), 0)?)
    }

    async fn list(&self) -> Result<Vec<(String, Result<Summary, Error>)>, Error> {
        let ids = self.0.store().runs(None)?.into_iter().map(|entry| entry.id);
        Ok(ids.map(|id| (id.clone(), self.0.inspect(&id).map(|run| Summary::from(&run)))).collect())
    }
}
