//! Rewrites of a checked program that make it do less work.

mod early_stop;
mod grow;
mod hoist;
mod narrow;
mod top;

use crate::check::Checked;

pub(crate) fn plan(program: &mut Checked) {
    if !program.root.facts.loops {
        return;
    }
    narrow::rewrite(&mut program.root);
    top::rewrite(&mut program.root);
    early_stop::rewrite(&mut program.root, &mut program.cells);
    hoist::rewrite(&mut program.root, &mut program.cells);
    grow::rewrite(&mut program.root);
}
