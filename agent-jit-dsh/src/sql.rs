//! Node's SQLite under both plugins' stores, whose files are then the same as the commands'.

use agent_jit_sql::{Connection, SqlError, Sqlite};

use crate::Port;
use crate::port::{Fault, Request};

pub(crate) struct NodeSqlite(pub(crate) Port);

struct Database(Port, u32);

impl From<Fault> for SqlError {
    fn from(Fault { message, code, .. }: Fault) -> Self {
        Self { code: serde_json::from_value(code).unwrap_or(0), message }
    }
}

impl Sqlite for NodeSqlite {
    fn open(&self, file: &str) -> Result<Box<dyn Connection>, SqlError> {
        Ok(Box::new(Database(self.0.clone(), self.0.ask(&Request::Open { file })?)))
    }
}

impl Connection for Database {
    fn query(&mut self, sql: &str, parameters: &[&str]) -> Result<Vec<Vec<String>>, SqlError> {
        Ok(self.0.ask(&Request::Query { database: self.1, sql, parameters })?)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.0.tell(&Request::Close { database: self.1 });
    }
}
