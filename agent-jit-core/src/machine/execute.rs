//! The inner loop: the instructions that one frame can carry out alone.

use super::frames::Frame;
use super::python::Helper;
use super::{access, calls, exceptions, operators};
use crate::compile::{Address, CallSite, Instruction, Register, ToolSite};
use crate::operator::{Binary, Comparison, Nulls};
use crate::ops;
use crate::value::{
    Builtin, Closure, DictKind, Fallible, Fault, Heap, Id, Knowledge, Need, Object, Value, raise,
};

/// Why a frame hands over to the machine. Its address is still that of the instruction.
pub(super) enum Transfer<'p> {
    Pause,
    Call {
        to: Register,
        site: &'p CallSite,
    },
    CallPython {
        to: Register,
        site: &'p CallSite,
        builtin: &'static Builtin,
    },
    CallTool(&'p ToolSite),
    Return(Value),
    Yield(Value),
    /// This generator must run to its next item.
    Resume(Id),
    Helper {
        to: Register,
        helper: Helper,
        arguments: Box<[Value]>,
    },
    Enough {
        target: Address,
    },
    /// A loop has come to a gap in its list.
    Gap,
    Settle {
        evidence: Register,
        start: Address,
    },
}

#[inline]
pub(super) fn execute<'p>(heap: &mut Heap, frame: &mut Frame<'p>) -> Fallible<Transfer<'p>> {
    let code = frame.code;
    let missing = || Fault::internal("an instruction is missing");
    loop {
        if heap.meter.tick() {
            return Ok(Transfer::Pause);
        }
        match *code.instructions.get(frame.address as usize).ok_or_else(missing)? {
            Instruction::Move { to, from } => frame.set(to, frame.get(from)),
            Instruction::CheckBound { variable } => {
                if matches!(frame.get(variable), Value::Unbound) {
                    return Err(exceptions::unbound(frame, variable));
                }
            }
            Instruction::LoadCell { to, cell } => {
                match frame.get(cell).id().map_or(Value::UNKNOWN, |id| heap.cell(id)) {
                    Value::Unbound => return Err(exceptions::unbound(frame, cell)),
                    value => frame.set(to, value),
                }
            }
            Instruction::StoreCell { cell, from } => {
                heap.set_cell(frame.get(cell).id().ok_or(Fault::Unknown)?, frame.get(from));
            }
            Instruction::Binary { operator, nulls, to, left, right } => {
                let value =
                    operators::binary(heap, operator, nulls, frame.get(left), frame.get(right))?;
                frame.set(to, value);
            }
            Instruction::Update { operator, to, left, right } => {
                let left = frame.get(left);
                let right = frame.get(right);
                if matches!(left, Value::List(_) | Value::Deque(_))
                    && operator == Binary::Add
                    && heap.is_generator(right)
                {
                    let arguments = Box::new([left, right]);
                    return Ok(Transfer::Helper { to, helper: Helper::Extend, arguments });
                }
                frame.set(to, operators::update(heap, operator, left, right)?);
            }
            Instruction::Compare { operator, nulls, to, left, right } => {
                let left = frame.get(left);
                let right = frame.get(right);
                if matches!(operator, Comparison::In | Comparison::NotIn)
                    && heap.is_generator(right)
                {
                    let arguments = Box::new([right, left, (operator == Comparison::In).into()]);
                    return Ok(Transfer::Helper { to, helper: Helper::Contains, arguments });
                }
                let value = match nulls {
                    Nulls::PassOn if operators::orders_null(operator, left, right) => Value::None,
                    Nulls::PassOn if operators::equates_flag_with_number(operator, left, right) => {
                        (operator == Comparison::NotEqual).into()
                    }
                    _ => operators::compare(heap, operator, left, right)?.into(),
                };
                frame.set(to, value);
            }
            Instruction::GetItem { to, base, index } => {
                let base = frame.get(base);
                let index = frame.get(index);
                match access::get_item(heap, base, index) {
                    Ok(item) => frame.set(to, item),
                    Err(Fault::Needs(Need::Python)) => {
                        let arguments =
                            Box::new([base, index, access::factory(heap, base, index)?]);
                        return Ok(Transfer::Helper { to, helper: Helper::Missing, arguments });
                    }
                    Err(fault) => return Err(fault),
                }
            }
            Instruction::SetItem { base, index, from } => {
                access::set_item(heap, frame.get(base), frame.get(index), frame.get(from))?;
            }
            Instruction::Attribute { is_optional, may_mean_len, to, base, name } => {
                if may_mean_len {
                    access::refuse_length(heap, frame.get(base), frame.get(name))?;
                }
                frame.set(
                    to,
                    access::attribute(heap, frame.get(base), frame.get(name), is_optional)?,
                );
            }
            Instruction::RowField { to, row, name } => {
                frame.set(to, access::row_field(heap, frame.get(row), frame.get(name))?);
            }
            Instruction::Add { container, item } => {
                add(heap, frame.get(container), frame.get(item))?
            }
            Instruction::Jump { target } => {
                frame.address = target;
                continue;
            }
            Instruction::Branch { when, test, target } => {
                if heap.is_truthy(frame.get(test))? == when {
                    frame.address = target;
                    continue;
                }
            }
            Instruction::BranchOn { operator, when, left, right, target } => {
                if operators::compare(heap, operator, frame.get(left), frame.get(right))? == when {
                    frame.address = target;
                    continue;
                }
            }
            Instruction::Next { to, iterator, target } => {
                let Value::Iterator(id) = frame.get(iterator) else { return Err(Fault::Unknown) };
                match heap.partial_next(id) {
                    Ok(Some(Value::Gap)) => return Ok(Transfer::Gap),
                    Ok(Some(item)) => {
                        frame.enter_body(to, iterator, target, item);
                        continue;
                    }
                    Ok(None) => {}
                    Err(Fault::Needs(Need::Items(generator))) if generator == id => {
                        return Ok(Transfer::Resume(id));
                    }
                    Err(fault) => return Err(fault),
                }
            }
            Instruction::StopIfEnough { list, count, target } => {
                if has_enough(heap, frame.get(list), frame.get(count))? {
                    return Ok(Transfer::Enough { target });
                }
            }
            Instruction::Settle { evidence, start } => {
                if heap.is_scratch() {
                    return Ok(Transfer::Settle { evidence, start });
                }
            }
            Instruction::Call { to, site } => {
                let site = code.calls.get(site as usize).ok_or_else(missing)?;
                if let Some(transfer) = calls::try_native(heap, frame, to, site)? {
                    return Ok(transfer);
                }
            }
            Instruction::CallTool { site, .. } => {
                return Ok(Transfer::CallTool(
                    code.tool_calls.get(site as usize).ok_or_else(missing)?,
                ));
            }
            Instruction::Return { from } => return Ok(Transfer::Return(frame.get(from))),
            Instruction::Yield { from } => return Ok(Transfer::Yield(frame.get(from))),
            other => execute_other(heap, frame, other)?,
        }
        frame.address += 1;
    }
}

/// The instructions that neither jump nor are common enough to earn a place in the inner loop.
#[inline(never)]
fn execute_other(heap: &mut Heap, frame: &mut Frame<'_>, instruction: Instruction) -> Fallible<()> {
    match instruction {
        Instruction::NewCell { to, from } => {
            frame.set(to, Value::Cell(heap.new_cell(frame.get(from))?))
        }
        Instruction::Unary { operator, nulls, to, from } => {
            let value = match frame.known(from)? {
                Value::None if nulls == Nulls::PassOn => Value::None,
                operand => ops::unary(heap, operator, operand)?,
            };
            frame.set(to, value);
        }
        Instruction::List { to, items } => {
            frame.set(to, heap.new_list(frame.values(items).collect())?)
        }
        Instruction::Tuple { to, items } => {
            frame.set(to, heap.new_tuple(frame.values(items).collect())?)
        }
        Instruction::Set { to, items } => {
            let set = heap.new_set()?;
            for item in frame.values(items) {
                heap.set_add(set, item)?;
            }
            frame.set(to, Value::Set(set));
        }
        Instruction::Dict { to, entries } => {
            let dict = heap.new_dict(DictKind::Plain, entries.count as usize / 2)?;
            for [key, value] in frame.code.operands(entries).as_chunks().0 {
                heap.dict_set(dict, frame.get(*key), frame.get(*value))?;
            }
            frame.set(to, Value::Dict(dict));
        }
        Instruction::Spread { container, from } => {
            for item in access::partial_items(heap, frame.get(from))? {
                add(heap, frame.get(container), item)?;
            }
        }
        Instruction::CopyDict { to, from } => {
            let from = mapping(heap, frame.get(from))?;
            frame.set(to, Value::Dict(heap.copy_dict(from, DictKind::Plain)?));
        }
        Instruction::Merge { dict, from, is_keywords } => {
            let dict = mapping(heap, frame.get(dict))?;
            for (key, value) in heap.partial_dict_entries(mapping(heap, frame.get(from))?)? {
                if !heap.dict_set(dict, key, value)? && is_keywords {
                    raise!(
                        TYPE_ERROR,
                        "got multiple values for keyword argument '{}'",
                        heap.str(key)?
                    );
                }
            }
        }
        Instruction::Template { to, parts } => {
            let mut text = String::with_capacity(64);
            for part in frame.code.operands(parts) {
                ops::write_str(heap, frame.known(*part)?, &mut text)?;
                heap.check_room(text.len())?;
            }
            frame.set(to, heap.new_string(text)?);
        }
        Instruction::Format { conversion, to, from, spec } => {
            frame.set(
                to,
                operators::format(heap, frame.known(from)?, conversion, frame.known(spec)?)?,
            );
        }
        Instruction::DeleteItem { base, index } => {
            ops::delete_item(heap, frame.known(base)?, frame.known(index)?)?;
        }
        Instruction::GetSlice { to, base, bounds } => {
            frame.set(
                to,
                access::get_slice(heap, frame.known(base)?, access::bounds(frame, bounds)?)?,
            );
        }
        Instruction::SetSlice { base, bounds, from } => {
            ops::set_slice(
                heap,
                frame.known(base)?,
                access::bounds(frame, bounds)?,
                frame.known(from)?,
            )?;
        }
        Instruction::DeleteSlice { base, bounds } => {
            ops::delete_slice(heap, frame.known(base)?, access::bounds(frame, bounds)?)?;
        }
        Instruction::FieldOrVariable { to, operands } => {
            if let &[row, name, variable] = frame.code.operands(operands) {
                let [row, name, variable] =
                    [frame.known(row)?, frame.get(name), frame.known(variable)?];
                frame.set(to, access::field_or_variable(heap, row, name, variable)?);
            }
        }
        Instruction::Unpack { from, targets } => {
            access::unpack(heap, frame, from, frame.code.operands(targets))?;
        }
        Instruction::UnpackStarred { from, targets } => {
            if let Some((starred, targets)) = frame.code.operands(targets).split_last() {
                access::unpack_starred(heap, frame, from, targets, *starred as usize)?;
            }
        }
        Instruction::Iterate { to, from } => {
            frame.set(to, Value::Iterator(heap.iterate(frame.get(from))?));
            frame.set(to + 1, Value::Int(-1));
        }
        Instruction::Closure { to, code, values } => {
            let closure = Closure {
                code: frame.unit_start + code,
                name: frame.code.inner_names.get(&code).cloned().unwrap_or_default(),
                values: frame.values(values).collect(),
            };
            frame.set(to, Value::Function(heap.allocate(Object::Closure(closure))?));
        }
        Instruction::CheckMethod { receiver, name } => {
            calls::check_method(heap, frame.get(receiver), frame.get(name))?;
        }
        Instruction::Raise { from } => return Err(exceptions::raise(heap, frame.known(from)?)),
        Instruction::Catches { to, exception, classes } => {
            let catches =
                exceptions::catches(heap, frame.known(exception)?, frame.known(classes)?)?;
            frame.set(to, catches.into());
        }
        Instruction::ErrorText { to, exception } => {
            let text = exceptions::error_text(heap, frame.known(exception)?)?;
            frame.set(to, heap.new_string(text)?);
        }
        _ => return Err(Fault::internal("an instruction is out of place")),
    }
    Ok(())
}

#[inline]
fn add(heap: &mut Heap, container: Value, item: Value) -> Fallible<()> {
    match container {
        Value::List(list) => heap.list_push(list, item),
        Value::Set(set) => heap.set_add(set, item).map(drop),
        _ => Err(Fault::Unknown),
    }
}

fn mapping(heap: &Heap, value: Value) -> Fallible<Id> {
    match value {
        Value::Dict(id) => Ok(id),
        other => Err(heap.mismatch(other, "a dict after **")),
    }
}

/// A gap may hold no item, so it does not count.
fn has_enough(heap: &mut Heap, list: Value, count: Value) -> Fallible<bool> {
    let list = list.id().ok_or(Fault::Unknown)?;
    let count = usize::try_from(heap.int(count)?).unwrap_or(0);
    let length = heap.partial_list(list)?.len();
    if length < count || heap.knowledge(list) < Knowledge::Gaps {
        return Ok(length >= count);
    }
    heap.scan(length)?;
    Ok(heap.partial_list(list)?.iter().filter(|item| !matches!(item, Value::Gap)).count() >= count)
}
