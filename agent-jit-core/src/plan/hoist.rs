//! Works out once whatever is the same for every item of a loop, so that `_.id in paid.id` is not quadratic.

use crate::ir::{Form, Node, Slot};

pub(super) fn rewrite(root: &mut Node, cells: &mut u32) {
    let mut frames = vec![(0, *cells)];
    visit(root, &mut frames);
    *cells = frames.first().map_or(*cells, |(_, cells)| *cells);
}

/// `frames` has the level and the number of cells of each frame around `node`.
fn visit(node: &mut Node, frames: &mut Vec<(u8, u32)>) {
    if node.children.is_empty() || (frames.len() == 1 && !node.facts.loops) {
        return;
    }
    let level = frames.last().map_or(0, |(level, _)| *level);
    let needed = node.facts.levels.checked_ilog2().unwrap_or(0) as u8;
    if needed < level
        && node.facts.is_pure()
        && let Some(home) = frames.iter().rposition(|(level, _)| *level == needed)
    {
        // It still runs where it stood, the first time it is needed, so an error in it comes no earlier.
        let inner = frames.split_off(home + 1);
        visit_children(node, frames);
        if let Some((level, cells)) = frames.last_mut() {
            *node = Node::new(
                Form::Memo(Slot { level: *level, index: *cells }),
                vec![node.take()],
                node.span,
            );
            *cells += 1;
        }
        return frames.extend(inner);
    }
    visit_children(node, frames);
}

fn visit_children(node: &mut Node, frames: &mut Vec<(u8, u32)>) {
    match (&mut node.form, node.children.as_mut_slice()) {
        (Form::Each(each), [source, bodies @ ..]) => {
            visit(source, frames);
            for (stage, body) in each.stages.iter_mut().zip(bodies) {
                frames.push((each.level, stage.cells));
                visit(body, frames);
                stage.cells = frames.pop().map_or(stage.cells, |(_, cells)| cells);
            }
        }
        (Form::Steps(steps), [first, later @ ..]) => {
            visit(first, frames);
            frames.push((steps.level, steps.cells));
            later.iter_mut().for_each(|part| visit(part, frames));
            steps.cells = frames.pop().map_or(steps.cells, |(_, cells)| cells);
        }
        (_, children) => children.iter_mut().for_each(|child| visit(child, frames)),
    }
}
