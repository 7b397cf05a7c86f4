//! Fields, indexes and slices, and the runs of them that follow an operand.

use smol_str::SmolStr;

use super::{Checker, Typed, habits};
use crate::diagnostic::Code;
use crate::ir::{Form, Node};
use crate::ops::{Absent, Comparison, Op};
use crate::syntax::Span;
use crate::syntax::ast::{Expr, Suffix, SuffixKind};
use crate::types::{Field, Kinds, Lookup, Type};
use crate::value::{Text, Value};
use crate::wording::alternatives;

impl Typed {
    pub(super) fn declared_field(node: Node, ty: Type, holder: &Type, name: &str) -> Self {
        Self {
            null_is_declared: !matches!(ty, Type::Any) && holder.declares_null_of(name),
            ..Self::new(node, ty)
        }
    }

    /// This value as a field of an object that the program builds.
    pub(super) fn as_field(&self) -> Field {
        Field { may_be_stray_null: !self.null_is_deliberate(), ..Field::required(self.ty.clone()) }
    }
}

impl Node {
    /// Applies a field operation. Inside `compute` the item is a row plus the fields so far, and this
    /// reads from the right part without building the whole.
    pub(super) fn read_field(mut self, op: Op, span: Span) -> Self {
        if let (Form::Apply(Op::Extend(keys)), Op::Field(name, _) | Op::RowField(name)) =
            (&self.form, &op)
            && self.children.iter().all(Self::is_trivial)
        {
            let position = keys.names().position(|key| key == &**name);
            match position {
                Some(position) => return self.children.swap_remove(position + 1),
                None => self = self.children.swap_remove(0),
            }
        }
        Self::apply(op, vec![self], span)
    }
}

impl Checker<'_> {
    pub(super) fn postfix(&mut self, base: &Expr, suffixes: &[Suffix]) -> Typed {
        let mut setup = Vec::new();
        let (mut value, mut rest) = self.head(base, suffixes);
        while let [suffix, after @ ..] = rest
            && !self.has_given_up()
        {
            value = self.keep_shallow(&mut setup, value);
            let span = base.span.to(suffix.span);
            (value, rest) = match (&suffix.kind, after) {
                (
                    SuffixKind::Field(name),
                    [Suffix { kind: SuffixKind::Call(arguments), span: call }, after @ ..],
                ) => (self.method_call(value, name, suffix.span, arguments, span.to(*call)), after),
                (SuffixKind::Field(name), _) => (self.field(value, name, suffix.span, span), after),
                (SuffixKind::Index(index), _) => (self.index(value, index, span), after),
                (SuffixKind::Slice(bounds), _) => (self.slice(value, bounds, span), after),
                (SuffixKind::Call(_), _) => (
                    self.report(
                        Code::Unsupported,
                        suffix.span,
                        "only tools, builtins and methods can be called",
                    ),
                    after,
                ),
            };
        }
        value.after(setup)
    }

    fn absent(&self, otherwise: Absent) -> Absent {
        if self.in_cursor { Absent::NullThroughout } else { otherwise }
    }

    fn field(&mut self, holder: Typed, name: &SmolStr, name_span: Span, span: Span) -> Typed {
        let (ty, absent) = match holder.ty.field(name) {
            Lookup::Declared(ty) => (ty, Absent::Null),
            Lookup::Dynamic(ty) => (ty, Absent::Error),
            Lookup::Missing => return self.missing_field(&holder.ty, name, name_span),
        };
        let op = Op::Field(Text::Free(name.clone()), self.absent(absent));
        if holder.ty.kinds() == Kinds::LIST {
            // As a loop, it can take items from a stream as they come.
            let each = self.each(holder, span, |this| {
                Typed::new(Node::apply(op, vec![this.item(span).node], span), Type::Any)
            });
            return Typed { ty, ..each };
        }
        let node = holder.node.read_field(op, span);
        if absent == Absent::Null {
            Typed::declared_field(node, ty, &holder.ty, name)
        } else {
            Typed::new(node, ty)
        }
    }

    #[cold]
    pub(super) fn missing_field(&mut self, holder: &Type, name: &str, span: Span) -> Typed {
        let fields = holder.field_names();
        let message = match name {
            "length" | "size" if !holder.is(Kinds::OBJECT) => {
                format!("no field `{name}`; write len(x)")
            }
            _ if !fields.is_empty() => {
                format!("no field `{name}`{}", alternatives(name, "fields", &fields))
            }
            _ if crate::builtins::find_method(name).is_some() => {
                format!(
                    "no field `{name}` on {}; to call the method write .{name}()",
                    holder.widened()
                )
            }
            _ if holder.is(Kinds::TEXT) => {
                format!("no field `{name}` on a string; if it holds JSON, parse it with json.loads")
            }
            _ => format!("no field `{name}` on {}", holder.widened()),
        };
        self.report(Code::UnknownField, span, message)
    }

    fn index(&mut self, holder: Typed, index: &Expr, span: Span) -> Typed {
        let key = self.expression(index);
        if holder.ty.is_match() {
            return self.report(Code::Unsupported, span, habits::MATCH_IS_TEXT);
        }
        if let Form::Const(Value::Text(name)) = &key.node.form
            && holder.ty.is(Kinds::OBJECT)
        {
            return self.field(holder, &SmolStr::new(&**name), index.span, span);
        }
        let by_name = key.ty.is(Kinds::TEXT);
        let holder = self.require(
            holder,
            if by_name { Kinds::OBJECT } else { Kinds::CONTAINER | Kinds::TEXT },
            "[...]",
        );
        let key = if holder.ty.may_be(Kinds::OBJECT) {
            key
        } else {
            self.require(key, Kinds::NUMERIC, "an index")
        };
        let ty = match &key.ty {
            Type::Literal(Value::Int(_))
                if holder.ty.is(Kinds::OBJECT) && holder.ty.as_object().is_record() =>
            {
                return self.require(holder, Kinds::LIST, "a position");
            }
            Type::Literal(Value::Int(position)) => holder.ty.part_at(*position),
            _ => holder.ty.any_part(),
        };
        let optional = holder.ty.optional_fields();
        if optional.is_empty() {
            return Typed::new(
                Node::apply(
                    Op::Index(self.absent(Absent::Error)),
                    vec![holder.node, key.node],
                    span,
                ),
                ty,
            );
        }
        // A declared field that is absent reads as null, however its name was come by.
        let mut setup = Vec::new();
        let [holder, key] =
            [holder, key].map(|operand| self.bind_temporary(&mut setup, operand).node);
        let read = |absent| {
            Node::apply(Op::Index(self.absent(absent)), vec![holder.clone(), key.clone()], span)
        };
        let names =
            Typed::list(optional.iter().map(|name| Typed::text(name, span)).collect(), span);
        let is_optional =
            Node::apply(Op::Compare(Comparison::In), vec![key.clone(), names.node], span);
        Typed::new(
            Node::new(Form::If, vec![is_optional, read(Absent::Null), read(Absent::Error)], span),
            ty.or_null(),
        )
        .after(setup)
    }

    fn slice(&mut self, holder: Typed, bounds: &[Option<Expr>; 3], span: Span) -> Typed {
        let holder = self.require(holder, Kinds::LIST | Kinds::TEXT, "a slice");
        let ty = match (holder.ty.may_be(Kinds::LIST), holder.ty.may_be(Kinds::TEXT)) {
            (true, false) => holder.ty.relisted(),
            (false, true) => Type::Str,
            _ => Type::Any,
        };
        let mut operands = vec![holder.node];
        for bound in bounds {
            let bound = bound
                .as_ref()
                .map_or(Typed::constant(Value::Null, span), |bound| self.expression(bound));
            operands.push(self.require(bound, Kinds::NUMBER | Kinds::NULL, "a slice's bound").node);
        }
        Typed::new(Node::apply(Op::Slice, operands, span), ty)
    }
}
