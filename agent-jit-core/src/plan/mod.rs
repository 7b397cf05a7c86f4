//! Rewrites of a checked program that make it do less work.

mod early_stop;
mod hoist;

use crate::check::Checked;

pub(crate) fn plan(program: &mut Checked) {
    early_stop::rewrite(&mut program.root, &mut program.cells);
    hoist::rewrite(&mut program.root, &mut program.cells);
}
