//! Lets `take`, `[:n]`, `any`, `all` and `next` stop the loops that feed them.
//!
//! A chain of read-only loops with no other user, and with no effect after it, is fused into one loop
//! with several stages. That loop takes an item through every stage before it needs the next.

use smallvec::SmallVec;

use crate::ir::{Each, Enough, Form, Node, Slot, Stage};
use crate::ops::Op;
use crate::value::Value;

pub(super) fn rewrite(root: &mut Node, cells: &mut u32) {
    visit(root, &mut Place { level: 0, cells, effect_follows: false, earlier: &mut [], uses: &[] });
}

struct Place<'a> {
    level: u8,
    cells: &'a mut u32,
    effect_follows: bool,
    /// The statements before this one in its block, if this node runs whenever they do.
    earlier: &'a mut [Node],
    /// How often the block reads each cell of its frame.
    uses: &'a [u8],
}

impl Place<'_> {
    fn conditional(&mut self, effect_follows: bool) -> Place<'_> {
        Place { level: self.level, cells: self.cells, effect_follows, earlier: &mut [], uses: &[] }
    }
}

/// Whether anything changed.
fn visit(node: &mut Node, place: &mut Place<'_>) -> bool {
    if node.children.is_empty() || (!node.facts.loops && place.earlier.is_empty()) {
        return false;
    }
    let outer_effect = place.effect_follows;
    let mut changed = !outer_effect && stop_early(node, place);
    let Node { form, children, facts, .. } = node;
    let effect_after_first =
        outer_effect || children.iter().skip(1).any(|child| child.facts.effects);
    match (&mut *form, children.as_mut_slice()) {
        (Form::Block, statements) => changed |= visit_block(statements, place),
        (Form::Each(each), [source, bodies @ ..]) => {
            for (stage, body) in each.stages.iter_mut().zip(bodies) {
                // The next item's effects come after this item's reads.
                let inside = &mut Place {
                    level: each.level,
                    cells: &mut stage.cells,
                    effect_follows: effect_after_first,
                    earlier: &mut [],
                    uses: &[],
                };
                changed |= visit(body, inside);
            }
            place.effect_follows = effect_after_first;
            changed |= visit(source, place);
        }
        (Form::Steps(_), _) => {}
        (Form::If | Form::And | Form::Or, [test, branches @ ..]) => {
            branches
                .iter_mut()
                .for_each(|branch| changed |= visit(branch, &mut place.conditional(outer_effect)));
            place.effect_follows = effect_after_first;
            changed |= visit(test, place);
        }
        // An error from outside must not move to where it would be caught.
        (Form::Try, parts) => parts
            .iter_mut()
            .for_each(|part| changed |= visit(part, &mut place.conditional(effect_after_first))),
        (form, operands) => {
            place.effect_follows = match form {
                Form::Return => false,
                Form::Call(site) => outer_effect || !site.tool.contract.behavior.read_only,
                _ => outer_effect,
            };
            for operand in operands.iter_mut().rev() {
                changed |= if facts.effects {
                    visit(operand, &mut place.conditional(place.effect_follows))
                } else {
                    visit(operand, place)
                };
                place.effect_follows |= operand.facts.effects;
            }
        }
    }
    place.effect_follows = outer_effect;
    if changed {
        node.refresh();
    }
    changed
}

fn visit_block(statements: &mut [Node], place: &mut Place<'_>) -> bool {
    let mut uses = SmallVec::<[u8; 32]>::from_elem(0, *place.cells as usize);
    statements.iter().for_each(|statement| count_uses(statement, place.level, &mut uses));
    let (mut changed, mut effect_follows) = (false, place.effect_follows);
    for index in (0..statements.len()).rev() {
        let (earlier, [statement, ..]) = statements.split_at_mut(index) else { continue };
        let earlier = if statement.facts.effects { &mut [] } else { earlier };
        changed |= visit(
            statement,
            &mut Place {
                level: place.level,
                cells: place.cells,
                effect_follows,
                earlier,
                uses: &uses,
            },
        );
        effect_follows |= statement.facts.effects;
    }
    changed
}

fn count_uses(node: &Node, level: u8, uses: &mut [u8]) {
    match &node.form {
        Form::Var(slot) if slot.level == level => uses
            .get_mut(slot.index as usize)
            .into_iter()
            .for_each(|count| *count = count.saturating_add(1)),
        _ if node.facts.uses_level(level) => {
            node.children.iter().for_each(|child| count_uses(child, level, uses))
        }
        _ => {}
    }
}

/// Fuses the loops that feed `node`, if it needs only their first results.
fn stop_early(node: &mut Node, place: &mut Place<'_>) -> bool {
    let name =
        if let Form::Apply(Op::Builtin(function)) = node.form { function.name() } else { "" };
    let truth = matches!(name, "any" | "all").then_some(name == "any");
    let wanted = match name {
        _ if node.facts.effects => None,
        "any" | "all" | "next" => node.children.first_mut().map(|source| (source, None)),
        _ => node.first_items().map(|(source, count)| (source, Some(count))),
    };
    let Some((source, count)) = wanted else { return false };
    let mut loops = Vec::new();
    detach_loops(source, place.earlier, place.uses, place.level, &mut loops);
    let Some(mut fused) = fuse(source, loops) else { return false };

    // The loop must know its count when it starts, so one that is not a constant is bound first.
    let mut binding = None;
    let count = count.map(|count| {
        if !matches!(count.form, Form::Const(_)) {
            let slot = Slot { level: place.level, index: *place.cells };
            *place.cells += 1;
            binding = Some(Node::set(
                slot,
                std::mem::replace(count, Node::leaf(Form::Var(slot), count.span)),
            ));
        }
        count.clone()
    });
    if let Form::Each(each) = &mut fused.form {
        each.enough = Some(truth.map_or_else(
            || Enough::Count(count.unwrap_or(Node::constant(Value::Int(1), fused.span))),
            Enough::Truth,
        ));
    }
    *source = fused;
    node.refresh();
    if let Some(binding) = binding {
        // `Set` gives null, and `or` waits for it where a block would not.
        *node = Node::new(Form::Or, vec![binding, node.take()], node.span);
    }
    true
}

/// Takes the chain of loops off `node`, last first, and leaves what the first of them read.
fn detach_loops(
    node: &mut Node,
    earlier: &mut [Node],
    uses: &[u8],
    level: u8,
    loops: &mut Vec<(Each, Node)>,
) {
    const LONGEST_CHAIN: usize = 32;
    match (&node.form, node.children.as_mut_slice()) {
        _ if loops.len() == LONGEST_CHAIN => return,
        // Past a flattening stage a loop sees one inner list at a time, too little to call a field a typo.
        (Form::Each(each), _)
            if each.stages.iter().any(|stage| stage.flattens)
                && loops.iter().any(watches_for_typos) =>
        {
            return;
        }
        (Form::Each(each), [source, body])
            if !body.facts.holds() && each.enough.is_none() && !each.is_statement =>
        {
            loops.push((Each::clone(each), body.take()));
            *node = source.take();
            detach_loops(node, earlier, uses, level, loops);
        }
        (Form::Block, [.., last]) => detach_loops(last, earlier, uses, level, loops),
        (Form::Var(slot), _)
            if slot.level == level && uses.get(slot.index as usize) == Some(&1) =>
        {
            let binds =
                |statement: &Node| matches!(statement.form, Form::Set(bound) if bound == *slot);
            let Some(index) =
                earlier.iter().rposition(|statement| binds(statement) || statement.facts.holds())
            else {
                return;
            };
            if let (before, [binding, ..]) = earlier.split_at_mut(index)
                && binds(binding)
            {
                let before = if binding.facts.effects { &mut [] } else { before };
                binding
                    .children
                    .iter_mut()
                    .for_each(|value| detach_loops(value, before, uses, level, loops));
                binding.refresh();
            }
        }
        _ => return,
    }
    node.refresh();
}

fn watches_for_typos((each, _): &(Each, Node)) -> bool {
    each.stages.iter().any(|stage| !stage.expected_fields.is_empty())
}

/// One loop over `source` with the stages of `loops`, which are last first.
fn fuse(source: &mut Node, loops: Vec<(Each, Node)>) -> Option<Node> {
    let concurrency = loops.iter().filter_map(|(each, _)| each.concurrency).min();
    let template = Each { stages: Vec::new(), concurrency, ..loops.first()?.0.clone() };
    let span = source.span;
    let build = |source: Node, stages: Vec<(Stage, Node)>| {
        let (stages, bodies): (_, Vec<_>) = stages.into_iter().rev().unzip();
        Node::new(
            Form::Each(Box::new(Each { stages, ..template.clone() })),
            [source].into_iter().chain(bodies).collect(),
            span,
        )
    };
    let mut stages: Vec<(Stage, Node)> = Vec::new();
    for (each, body) in loops {
        let mut stage = each.stages.into_iter().next()?;
        // Only a last stage can flatten, so the stages after one become a loop over each list that it gives.
        if stage.flattens && !stages.is_empty() {
            let item = Node::leaf(Form::Var(Slot::item(template.level)), span);
            let inner =
                build(Node::apply(Op::Wrapped, vec![item], span), std::mem::take(&mut stages));
            stages.push((
                Stage {
                    cells: 1,
                    flattens: std::mem::take(&mut stage.flattens),
                    ..Stage::default()
                },
                inner,
            ));
        }
        stages.push((stage, body));
    }
    Some(build(source.take(), stages))
}
