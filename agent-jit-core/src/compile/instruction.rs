//! What the machine can do in one step.

use smallvec::{SmallVec, smallvec};

use super::{Address, Code, Operands, Register};
use crate::operator::{Binary, Comparison, Conversion, Nulls, Unary};

/// `to` is the register for the result. It is written last, and not at all after an exception.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Instruction {
    Move {
        to: Register,
        from: Register,
    },
    /// Raises if the variable has no value.
    CheckBound {
        variable: Register,
    },
    NewCell {
        to: Register,
        from: Register,
    },
    LoadCell {
        to: Register,
        cell: Register,
    },
    StoreCell {
        cell: Register,
        from: Register,
    },

    Binary {
        operator: Binary,
        nulls: Nulls,
        to: Register,
        left: Register,
        right: Register,
    },
    /// `left += right`, in place if `left` can change.
    Update {
        operator: Binary,
        to: Register,
        left: Register,
        right: Register,
    },
    Unary {
        operator: Unary,
        nulls: Nulls,
        to: Register,
        from: Register,
    },
    Compare {
        operator: Comparison,
        nulls: Nulls,
        to: Register,
        left: Register,
        right: Register,
    },

    List {
        to: Register,
        items: Operands,
    },
    Tuple {
        to: Register,
        items: Operands,
    },
    Set {
        to: Register,
        items: Operands,
    },
    /// Keys and values in turn.
    Dict {
        to: Register,
        entries: Operands,
    },
    /// Adds an item to a list or a set that is being built.
    Add {
        container: Register,
        item: Register,
    },
    /// Adds the items of an iterable, as `*` does.
    Spread {
        container: Register,
        from: Register,
    },
    /// `{**from}`
    CopyDict {
        to: Register,
        from: Register,
    },
    /// Adds another dict's entries, as `**` does. Among a call's keywords, none may repeat.
    Merge {
        dict: Register,
        from: Register,
        is_keywords: bool,
    },
    /// The `str()` of each part, end to end.
    Template {
        to: Register,
        parts: Operands,
    },
    /// `spec` holds a string or `None`.
    Format {
        conversion: Option<Conversion>,
        to: Register,
        from: Register,
        spec: Register,
    },

    GetItem {
        to: Register,
        base: Register,
        index: Register,
    },
    SetItem {
        base: Register,
        index: Register,
        from: Register,
    },
    DeleteItem {
        base: Register,
        index: Register,
    },
    /// `bounds` is the position of three operands: start, stop and step.
    GetSlice {
        to: Register,
        base: Register,
        bounds: u32,
    },
    SetSlice {
        base: Register,
        bounds: u32,
        from: Register,
    },
    DeleteSlice {
        base: Register,
        bounds: u32,
    },
    Attribute {
        is_optional: bool,
        /// It is `.length` or `.size`, and no type declares such a field.
        may_mean_len: bool,
        to: Register,
        base: Register,
        name: Register,
    },
    RowField {
        to: Register,
        row: Register,
        name: Register,
    },
    /// The operands are an untyped row, a name and the variable of that name.
    FieldOrVariable {
        to: Register,
        operands: Operands,
    },
    Unpack {
        from: Register,
        targets: Operands,
    },
    /// The last operand is no register, but the position of the starred target.
    UnpackStarred {
        from: Register,
        targets: Operands,
    },

    Jump {
        target: Address,
    },
    /// Jumps if the truth of `test` is `when`.
    Branch {
        when: bool,
        test: Register,
        target: Address,
    },
    /// A comparison and a branch in one. It is never `in`, which may have to run a generator.
    BranchOn {
        operator: Comparison,
        when: bool,
        left: Register,
        right: Register,
        target: Address,
    },
    /// Starts a loop. The register after `to` counts its items.
    Iterate {
        to: Register,
        from: Register,
    },
    /// Ends a loop's body: it jumps back with the next item, if there is one.
    Next {
        to: Register,
        iterator: Register,
        target: Address,
    },
    /// Early stop: it jumps out of the loop if the list has `count` items.
    StopIfEnough {
        list: Register,
        count: Register,
        target: Address,
    },
    /// Ends code, from `start`, that a look-ahead runs although an early stop or a caught failure
    /// may cut it short. If `evidence` is not known, then neither is anything that this code did.
    Settle {
        evidence: Register,
        start: Address,
    },

    /// `values` are the captured cells and then the defaults.
    Closure {
        to: Register,
        code: u32,
        values: Operands,
    },
    Call {
        to: Register,
        site: u32,
    },
    /// Raises now if a method call's receiver lacks the method, before its arguments make effects.
    CheckMethod {
        receiver: Register,
        name: Register,
    },
    CallTool {
        to: Register,
        site: u32,
    },
    Return {
        from: Register,
    },
    Yield {
        from: Register,
    },

    /// An unbound `from` is a bare `raise` outside any handler.
    Raise {
        from: Register,
    },
    /// Whether `except classes` catches the exception.
    Catches {
        to: Register,
        exception: Register,
        classes: Register,
    },
    /// The `error` of our `try(...)`.
    ErrorText {
        to: Register,
        exception: Register,
    },
}

impl Instruction {
    /// The registers that it may write.
    pub(crate) fn written(self, code: &Code) -> SmallVec<[Register; 2]> {
        match self {
            Self::Move { to, .. }
            | Self::NewCell { to, .. }
            | Self::LoadCell { to, .. }
            | Self::Binary { to, .. }
            | Self::Update { to, .. }
            | Self::Unary { to, .. }
            | Self::Compare { to, .. }
            | Self::List { to, .. }
            | Self::Tuple { to, .. }
            | Self::Set { to, .. }
            | Self::Dict { to, .. }
            | Self::CopyDict { to, .. }
            | Self::Template { to, .. }
            | Self::Format { to, .. }
            | Self::GetItem { to, .. }
            | Self::GetSlice { to, .. }
            | Self::Attribute { to, .. }
            | Self::RowField { to, .. }
            | Self::FieldOrVariable { to, .. }
            | Self::Iterate { to, .. }
            | Self::Next { to, .. }
            | Self::Closure { to, .. }
            | Self::Call { to, .. }
            | Self::CallTool { to, .. }
            | Self::Catches { to, .. }
            | Self::ErrorText { to, .. } => smallvec![to],
            Self::Unpack { targets, .. } => code.operands(targets).into(),
            Self::UnpackStarred { targets, .. } => {
                code.operands(Operands { count: targets.count - 1, ..targets }).into()
            }
            _ => SmallVec::new(),
        }
    }

    /// Where it may jump.
    pub(crate) fn target_mut(&mut self) -> Option<&mut Address> {
        match self {
            Self::Jump { target }
            | Self::Branch { target, .. }
            | Self::BranchOn { target, .. }
            | Self::Next { target, .. }
            | Self::StopIfEnough { target, .. } => Some(target),
            _ => None,
        }
    }
}
