//! An agent that is hard to stop.

use crate::user::{Running, User, wait_until};

/// Starts a child that ignores polite signals, and waits for it.
pub(crate) const STUBBORN: &str = "sh -c 'trap \"\" INT TERM HUP; echo $PPID $$ > pids.new; mv pids.new pids; exec sleep 600' & wait";

pub(crate) fn start_stubborn(user: &User, agent: &str, options: &str) -> Running {
    user.write(agent, format!("[ $JIMU_ATTEMPT = 1 ] && {{ {STUBBORN}; }}"));
    let running = user.start_run(options);
    user.wait_for("pids");
    running
}

pub(crate) fn wait_for_the_group_to_end(user: &User) {
    for pid in user.read("pids").split_whitespace() {
        wait_until("the agent's end", || {
            // Where nothing reaps orphans, they stay as zombies.
            match std::fs::read_to_string(format!("/proc/{pid}/stat")) {
                Ok(stat) => stat.contains(") Z "),
                Err(_) => !user.shell(&format!("kill -0 {pid}")).output().unwrap().status.success(),
            }
        });
    }
}
