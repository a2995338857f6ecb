//! The built-in functions that reach the world, or that take values of any type.

use super::checker::Checker;
use crate::ir::{Edit, ListEdit, Op, Question};
use crate::problem::Problem;
use crate::source::Span;
use crate::syntax::tree;
use crate::typed::{Asker, Expr, ExprKind};
use crate::types::{Home, Structure, Type};
use std::sync::Arc;
use throng_engine::internal::{ComponentId, ComponentSet};

pub struct WorldCall {
    pub usage: &'static str,
    pub about: &'static str,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Spawn,
    Despawn,
    Alive,
    Add,
    Remove,
    Has,
    Get,
    Set,
    Bind,
    Query,
    Rows,
    Count,
    Send,
    Teleport,
    Tick,
    RequestedCount,
    Print,
    Text,
    Stop,
    Sorted,
    Shuffled,
    Held,
    Offset,
    Raycast,
    Grid,
    Cell,
    CellAt,
    Claim,
    Won,
}

#[rustfmt::skip]
pub const WORLD_CALLS: [WorldCall; 29] = [
    call(Kind::Spawn, "spawn(a, b, …)", "Makes an entity with these components, and gives its id."),
    call(Kind::Despawn, "despawn(e)", "Removes an entity. It does nothing if that is gone already."),
    call(Kind::Alive, "alive(e)", "Whether the entity exists."),
    call(Kind::Add, "add(e, value)", "Gives an entity a component, or replaces the one that it has."),
    call(Kind::Remove, "remove[T](e)", "Takes a component from an entity, if it has it."),
    call(Kind::Has, "has[T](e)", "Whether the entity exists and has this component."),
    call(Kind::Get, "get[T](e)", "A copy of a component. It fails if the entity lacks it."),
    call(Kind::Set, "set(e, value), set(value)", "Replaces a component that the entity has, or sets a resource."),
    call(Kind::Bind, "bind[T](e)", "The component itself, which is looked up at each use."),
    call(Kind::Query, "query[A, B]()", "A list of the entities that have these components, by ascending slot."),
    call(Kind::Rows, "rows[T](name)", "A list with a `T` for each row of the table that `--data` has given this name. Only the top level can read it."),
    call(Kind::Count, "count[A, B]()", "How many entities have these components."),
    call(Kind::Send, "send(event)", "Sends an event to the feeds of `events.subscribe`."),
    call(Kind::Teleport, "teleport(e, position)", "Moves an entity, even if it is a dynamic body."),
    call(Kind::Tick, "tick()", "The tick: 0 in the set-up, and 1 in the first `frame`."),
    call(Kind::RequestedCount, "requested_count(n)", "`--count`, or else `n`."),
    call(Kind::Print, "print(a, b, …)", "Prints a line, with spaces between the values, once its transaction commits."),
    call(Kind::Text, "text(a, b, …)", "The values as one `String`, with nothing between them."),
    call(Kind::Stop, "stop()", "Ends a `run` after this tick, or pauses a `serve`."),
    call(Kind::Sorted, "sorted(list)", "A copy in ascending order. Structs are compared field by field, and entities by slot."),
    call(Kind::Shuffled, "shuffled(list)", "A copy in a random order."),
    call(Kind::Held, "held(point)", "The point, wrapped or clamped by the `Bounds`."),
    call(Kind::Offset, "offset(a, b)", "The shortest way from the point `a` to `b`."),
    call(Kind::Raycast, "raycast(origin, direction, length)", "The first collider on a ray: its `entity`, `distance` and `normal`. A miss has `none`, `length` and zero."),
    call(Kind::Grid, "grid(width, height, wraps, a, b, …)", "Makes the world's one grid, whose cells have these components, and sets the `Bounds`."),
    call(Kind::Cell, "cell(x, y)", "A cell. Beyond the edge it wraps, or is `none`."),
    call(Kind::CellAt, "cell_at(point)", "The cell that a point is over."),
    call(Kind::Claim, "claim(target)", "Asks for an entity that only one can have."),
    call(Kind::Won, "won()", "The target that this entity has won, or `none`."),
];

const fn call(kind: Kind, usage: &'static str, about: &'static str) -> WorldCall {
    WorldCall { usage, about, kind }
}

impl WorldCall {
    pub fn name(&self) -> &'static str {
        self.usage.split(['(', '[']).next().unwrap_or_default()
    }
}

pub type Component = (Arc<Structure>, ComponentId);

impl Checker<'_> {
    pub(super) fn world_call(
        &mut self,
        call: &WorldCall,
        types: &[tree::Expr],
        arguments: &[tree::Expr],
        span: Span,
    ) -> Expr {
        let components = Vec::from_iter(types.iter().map(|it| self.component_named(it)));
        let Some(components) = components.into_iter().collect::<Option<Vec<_>>>() else {
            return self.only_check(arguments, span);
        };
        match self.checked_world_call(call, &components, arguments, span) {
            Some((kind, ty)) => Expr::new(kind, ty, span),
            None => Expr::broken(span),
        }
    }

    /// Gives nothing after reporting a problem.
    fn checked_world_call(
        &mut self,
        call: &WorldCall,
        types: &[Component],
        arguments: &[tree::Expr],
        span: Span,
    ) -> Option<(ExprKind, Type)> {
        let edit = |edit, arguments| (ExprKind::Edit(edit, arguments), Type::Unit);
        let ask = |question, arguments, ty| (ExprKind::Ask(question, arguments), ty);
        let asker = |part| Expr::new(ExprKind::Asker(part), Type::Entity, span);
        let set: ComponentSet = types.iter().map(|(_, id)| *id).collect();
        Some(match (call.kind, types, arguments) {
            (Kind::Spawn, [], values) => (ExprKind::Spawn(self.components(values)?), Type::Entity),
            (Kind::Grid, [], [width, height, wraps, values @ ..]) => {
                let shape = [(width, Type::Int), (height, Type::Int), (wraps, Type::Bool)];
                let shape = shape.map(|(it, ty)| self.expect(it, &ty)).into();
                (ExprKind::Grid(shape, self.components(values)?), Type::Unit)
            }
            (Kind::Held, [], [point]) => {
                (ExprKind::Held(self.expect(point, &Type::Vec3).into()), Type::Vec3)
            }
            (Kind::Offset, [], [a, b]) => {
                (ExprKind::Offset([a, b].map(|it| self.expect(it, &Type::Vec3)).into()), Type::Vec3)
            }
            (Kind::Raycast, [], [origin, direction, length]) => {
                let given = [(origin, Type::Vec3), (direction, Type::Vec3), (length, Type::Number)];
                let given = given.map(|(it, ty)| self.expect(it, &ty));
                let hit =
                    [("entity", Type::Entity), ("distance", Type::Number), ("normal", Type::Vec3)];
                let arguments = std::iter::once(asker(Asker::IdIfAny)).chain(given).collect();
                ask(
                    Question::Raycast,
                    arguments,
                    Type::Struct(Structure::plain("raycast()", hit).into()),
                )
            }
            (Kind::Cell, [], [x, y]) => ask(
                Question::Cell,
                [x, y].map(|it| self.expect(it, &Type::Int)).into(),
                Type::Entity,
            ),
            (Kind::CellAt, [], [point]) => {
                ask(Question::CellAt, vec![self.expect(point, &Type::Vec3)], Type::Entity)
            }
            (Kind::Claim, [], [target]) => {
                (ExprKind::Claim(self.entity(target).into()), Type::Unit)
            }
            (Kind::Won, [], []) => ask(Question::Won, vec![asker(Asker::Id)], Type::Entity),
            (Kind::Despawn, [], [e]) => edit(Edit::Despawn, vec![self.entity(e)]),
            (Kind::Alive, [], [e]) => ask(Question::Alive, vec![self.entity(e)], Type::Bool),
            (Kind::Add, [], [e, value]) => {
                let (entity, (id, value)) = (self.entity(e), self.component_value(value)?);
                edit(Edit::Add(id), vec![entity, value])
            }
            (Kind::Remove, [(_, id)], [e]) => edit(Edit::Remove(*id), vec![self.entity(e)]),
            (Kind::Has, [(_, id)], [e]) => {
                ask(Question::Has(*id), vec![self.entity(e)], Type::Bool)
            }
            (Kind::Get, [(structure, _)], [e]) => {
                let ty = Type::Struct(structure.clone());
                let place = Expr::new(ExprKind::Component(self.entity(e).into()), ty.clone(), span);
                (ExprKind::Copied(place.into()), ty)
            }
            (Kind::Set, [], [e, value]) => {
                let (entity, (_, value)) = (self.entity(e), self.component_value(value)?);
                let place = entity.wrap(value.ty.clone(), ExprKind::Component).into();
                (ExprKind::Assign { place, value: value.into(), update: None }, Type::Unit)
            }
            (Kind::Set, [], [value]) => {
                let (index, value) =
                    self.value_at_home(value, "a resource", |home| match home {
                        Home::Resource { index, .. } => Some(index),
                        _ => None,
                    })?;
                edit(Edit::SetResource(index), vec![value])
            }
            (Kind::Bind, [(structure, _)], [e]) => {
                (ExprKind::Retyped(self.entity(e).into()), Type::Bound(structure.clone()))
            }
            (Kind::Query, _, []) => {
                (ExprKind::NewList(ListEdit::Query(set), vec![]), Type::list(Type::Entity))
            }
            (Kind::Rows, [(structure, id)], [name]) => {
                let (item, name) =
                    (Type::Struct(structure.clone()), self.expect(name, &Type::String));
                (ExprKind::NewList(ListEdit::Rows(*id, item.clone()), vec![name]), Type::list(item))
            }
            (Kind::Count, _, []) => ask(Question::Count(set), vec![], Type::Int),
            (Kind::Send, [], [value]) => {
                let event = |home| if let Home::Event(index) = home { Some(index) } else { None };
                let (index, value) = self.value_at_home(value, "an event", event)?;
                edit(Edit::Send(index), vec![value])
            }
            (Kind::Teleport, [], [e, to]) => {
                edit(Edit::Teleport, vec![self.entity(e), self.expect(to, &Type::Vec3)])
            }
            (Kind::Tick, [], []) => {
                let tick = Expr::new(ExprKind::Ask(Question::Tick, vec![]), Type::Int, span);
                (ExprKind::Apply(Op::Signed, tick.into()), Type::Int)
            }
            (Kind::RequestedCount, [], [n]) => {
                self.model.takes_count = true;
                ask(Question::RequestedCount, vec![self.expect(n, &Type::Int)], Type::Int)
            }
            (Kind::Print, [], values) => {
                let (types, values) = self.shown(values);
                edit(Edit::Print(types), values)
            }
            (Kind::Text, [], values) => {
                let (types, values) = self.shown(values);
                ask(Question::Join(types), values, Type::String)
            }
            (Kind::Stop, [], []) => edit(Edit::Stop, vec![]),
            (Kind::Sorted, [], [list]) => self.rearranged(list, ListEdit::Sort)?,
            (Kind::Shuffled, [], [list]) => self.rearranged(list, |_| ListEdit::Shuffle)?,
            _ => {
                self.report(Problem::new(
                    span,
                    format!("`{}` is called as `{}`", call.name(), call.usage),
                ));
                return None;
            }
        })
    }

    fn entity(&mut self, written: &tree::Expr) -> Expr {
        self.expect(written, &Type::Entity)
    }

    pub(super) fn component_named(&mut self, written: &tree::Expr) -> Option<Component> {
        let ty = match written.as_name() {
            Some(name) => self.named_type(name),
            None => self.report(Problem::new(written.span, "expected the name of a component")).ty,
        };
        self.component(&ty, written.span)
    }

    fn plain_value(&mut self, written: &tree::Expr) -> Expr {
        let value = self.any(written);
        self.unbound(value)
    }

    fn component_value(&mut self, written: &tree::Expr) -> Option<(ComponentId, Expr)> {
        let value = self.plain_value(written);
        Some((self.component(&value.ty, value.span)?.1, value))
    }

    fn value_at_home(
        &mut self,
        written: &tree::Expr,
        wanted: &str,
        index: fn(Home) -> Option<usize>,
    ) -> Option<(usize, Expr)> {
        let value = self.plain_value(written);
        let found = if let Type::Struct(it) = &value.ty { index(it.home) } else { None };
        if found.is_none()
            && !value.ty.is_unknown()
            && !self.broken.contains(value.ty.to_string().as_str())
        {
            self.report(Problem::new(value.span, format!("`{}` is not {wanted}", value.ty)));
        }
        Some((found?, value))
    }

    fn components(&mut self, written: &[tree::Expr]) -> Option<Vec<(ComponentId, Expr)>> {
        let values = Vec::from_iter(written.iter().map(|it| self.component_value(it)));
        let (values, mut seen) =
            (values.into_iter().collect::<Option<Vec<_>>>()?, ComponentSet::default());
        for (id, value) in &values {
            if seen.has(*id) {
                self.report(Problem::new(
                    value.span,
                    format!("an entity has only one `{}`", value.ty),
                ));
            }
            seen = seen.with(*id);
        }
        Some(values)
    }

    fn shown(&mut self, written: &[tree::Expr]) -> (Arc<[Type]>, Vec<Expr>) {
        let values = Vec::from_iter(written.iter().map(|it| self.plain_value(it)));
        (values.iter().map(|it| it.ty.clone()).collect(), values)
    }

    fn rearranged(
        &mut self,
        written: &tree::Expr,
        edit: fn(Type) -> ListEdit,
    ) -> Option<(ExprKind, Type)> {
        let list = self.any(written);
        let (Type::Array(item, _) | Type::List(item)) = list.ty.clone() else {
            if !list.ty.is_unknown() {
                self.report(Problem::new(
                    list.span,
                    format!("expected a list, found `{}`", list.ty),
                ));
            }
            return None;
        };
        let (edit, ty) = (edit((*item).clone()), Type::List(item.clone()));
        if matches!(edit, ListEdit::Sort(_))
            && item.contains(&|it| matches!(it, Type::List(_) | Type::Res(_)))
        {
            self.report(Problem::new(list.span, format!("a `{item}` has no order")));
        }
        Some((ExprKind::Rearranged(edit, self.convert(list, &ty).into()), ty))
    }
}
